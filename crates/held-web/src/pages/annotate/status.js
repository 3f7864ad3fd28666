// The project's progress and the model's.

import { counted, find, part, write } from "../common/dom.js";
import { drawChart } from "./chart.js";
import { showConflicts } from "./conflicts.js";

/**
 * @typedef {object} Status
 * @property {string} name
 * @property {string} project its identity
 * @property {{name: string, is_owner: boolean, may_review: boolean}} person
 * @property {boolean} is_team
 * @property {{count: number, labels: number[]}} late the documents of the quick pass, and what it asks about
 * @property {{count: number, first: number | null}} conflicts
 * @property {{unseen: number, skipped: number, done: number, disputed: number, tested: number}} counts
 * @property {number} test_share
 * @property {import("./labels.js").StoredLabel[]} labels
 * @property {{activity: {name: string, epoch?: number}, problem: string | null, curve: import("./chart.js").Round[]}} learning
 * @property {{clock: number, is_current: boolean} | null} model
 * @property {boolean} has_advisers
 * @property {number | null} revision of the open document
 */

/** With fewer test entities, F1 moves by several points through chance alone. */
const STEADY_ENTITIES = 300;

/** @param {Status} status */
export function showStatus(status) {
  const { name, person, is_team, counts, learning, model } = status;
  const total = counts.unseen + counts.skipped + counts.done + counts.disputed;
  document.title = `${name} · held annotate`;
  write("project", name);
  const skipped = counts.skipped ? `, ${counts.skipped.toLocaleString("en")} skipped` : "";
  write("progress", `${(counts.done + counts.disputed).toLocaleString("en")} of ${counted(total, "document")} done${skipped}`);
  const elsewhere = is_team ? "The rest is with your colleagues" : "The rest is open in other tabs";
  write("empty-title", !total ? "This project has no documents yet" : counts.unseen ? elsewhere : "No unseen documents are left");
  const advice = total ? "Open any document again under Documents, or download your data and model." : "Paste a text or choose files. They stay in the project file.";
  const ownersAdvice = counts.disputed ? `Settle the disputes above, so that those documents are used too. ${advice}` : advice;
  write("empty-advice", person.is_owner ? ownersAdvice : "Your own are under Documents. The next one comes up as soon as there is one.");

  Object.entries({ owner: person.is_owner, reviewer: person.may_review, team: is_team }).forEach(([role, has]) => document.body.classList.toggle(role, has));
  write("person", person.name);
  write("open-team", is_team ? "Team" : "Invite");
  part("open-settling").hidden = !counts.disputed;
  write("open-settling", `Settle ${counted(counts.disputed, "dispute")}`);
  showConflicts(status.conflicts);
  find("see-all", HTMLButtonElement).hidden = !total;
  find("download-done", HTMLButtonElement).disabled = !counts.done;
  write("learning", describeActivity(status));
  write("learning-problem", learning.problem ?? "");
  write("model-age", !model ? "none yet" : model.is_current ? "trained on all done documents outside the test set" : "has not yet learnt the latest changes");
  find("train", HTMLButtonElement).disabled = learning.activity.name !== "resting" || counts.done === counts.tested || Boolean(model?.is_current);
  write("score", describeScore(status));
  drawChart(find("chart", SVGSVGElement), learning.curve);
}

/** @param {Status} status */
function describeActivity({ learning: { activity }, model }) {
  if (activity.name === "training") return `Training${activity.epoch ? `, epoch ${activity.epoch}` : ""}…`;
  if (activity.name === "ranking") return "Putting the most useful documents first…";
  if (activity.name === "checking") return "Looking for slips…";
  if (activity.name === "loading") return "Loading…";
  if (!model) return "Suggestions begin after the first few documents are done.";
  return model.is_current ? "Up to date." : "Trains again as you finish documents.";
}

/** @param {Status} status */
function describeScore({ learning: { curve }, model, test_share }) {
  const last = curve.at(-1);
  if (!last) return test_share ? "A score appears once a document of the test set is done." : "This project has no test set.";
  if (last.unanswered || last.clock !== model?.clock) return "The score follows when the model has read the test set.";
  const caution = last.entities < STEADY_ENTITIES ? ", too few to be sure" : "";
  return `F1 ${(100 * last.f1).toFixed(1)} on ${counted(last.entities, "test entity", "test entities")}${caution}.`;
}
