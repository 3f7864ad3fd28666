// The project's progress and the model's.

import { counted, find, write } from "../common/dom.js";
import { drawChart } from "./chart.js";
import { showConflicts } from "./conflicts.js";

/**
 * @typedef {object} Status
 * @property {string} name
 * @property {string} project its identity
 * @property {{count: number, first: number | null}} conflicts
 * @property {{unseen: number, skipped: number, done: number, tested: number}} counts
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
  const { name, counts, learning, model } = status;
  const total = counts.unseen + counts.skipped + counts.done;
  document.title = `${name} · held annotate`;
  write("project", name);
  const skipped = counts.skipped ? `, ${counts.skipped.toLocaleString("en")} skipped` : "";
  write("progress", `${counts.done.toLocaleString("en")} of ${counted(total, "document")} done${skipped}`);
  write("empty-title", !total ? "This project has no documents yet" : counts.unseen ? "The rest is open in other tabs" : "No unseen documents are left");
  write("empty-advice", total ? "Open any document again under Documents, or download your data and model." : "Paste a text or choose files. They stay in the project file.");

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
