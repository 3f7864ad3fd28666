// The owner's view of a team: who has a link, how far each has come, and how well they agree.

import { ask, send } from "../common/api.js";
import { counted, element, find, onSubmit, part, write } from "../common/dom.js";
import { Screen } from "./screen.js";

/**
 * @typedef {{id: number, name: string, has_link: boolean, may_review: boolean, done: number, unfinished: number}} Member
 * @typedef {{entities: number, f1: number, alpha: number | null}} Figures
 * @typedef {{documents: number, levels: Figures[], labels: Record<string, Figures>, confusions: {labels: string[], count: number}[]}} Agreement
 */

const CONFUSIONS_SHOWN = 10;

/**
 * @param {string[]} header
 * @param {(Node | string | number)[][]} rows
 */
function table(header, rows) {
  const cell = (/** @type {Node | string | number} */ content) => element("td", {}, content instanceof Node ? content : element("bdi", {}, `${content}`));
  const head = element("tr", {}, ...header.map((title) => element("th", { scope: "col" }, title)));
  return element("table", { hidden: !rows.length }, head, ...rows.map((row) => element("tr", {}, ...row.map(cell))));
}

/** @param {Agreement} agreement */
function showAgreement({ documents, levels, labels, confusions }) {
  /** @type {(name: string, figures: Figures) => (string | number)[]} */
  const row = (name, { entities, f1, alpha }) => [name, entities, (100 * f1).toFixed(1), alpha?.toFixed(3) ?? "–"];
  const header = ["Entities", "Span F1", "Alpha"];
  const basis = `On ${counted(documents, "document")} that two have finished, before settling. An alpha of 1 is full agreement, and 0 is chance.`;
  write("agreement-basis", documents ? basis : "The figures come when two people have finished the same document.");
  part("agreement").replaceChildren(
    table(["Level of the tree", ...header], levels.map((figures, at) => row(`${at + 1}`, figures))),
    table(["Label", ...header], Object.entries(labels).map(([name, figures]) => row(name, figures))),
    table(["Most often confused", "Times"], confusions.slice(0, CONFUSIONS_SHOWN).map(({ labels, count }) => [labels.join(" and "), count])),
  );
}

/**
 * @param {import("./desk.js").Desk} desk
 * @returns {() => void} opens the screen
 */
export function setUpTeam(desk) {
  const screen = new Screen("team");
  const [name, link, overlap] = ["guest-name", "link", "overlap"].map((id) => find(id, HTMLInputElement));
  const mayReview = find("may-review", HTMLInputElement);

  /** @param {Member} member */
  function row({ id, name, has_link, may_review, done, unfinished }) {
    const warning = `${counted(unfinished, "unfinished document")} will go to others, without the marks that ${name} has made there.`;
    const onclick = () => (!unfinished || confirm(warning)) && screen.run(() => send("DELETE", `/page/team/${id}`).then(load));
    const action = has_link ? "Withdraw the link" : "Free the unfinished";
    const button = element("button", { type: "button", ariaLabel: `${action} of ${name}`, hidden: !has_link && !unfinished, onclick }, action);
    return [name + (has_link && may_review ? ", may review" : ""), done, unfinished, button];
  }

  async function load() {
    /** @type {{members: Member[], overlap: number}} */
    const team = await ask("GET", "/page/team");
    part("members").replaceChildren(table(["Annotator", "Done", "Unfinished", ""], team.members.filter(({ id, done, unfinished }) => id > 1 || done || unfinished).map(row)));
    overlap.value = `${+(100 * team.overlap).toFixed(2)}`;
    part("link-row").hidden = true;
    await desk.refresh();
    write("team-title", desk.status?.is_team ? "Team" : "Invite a colleague");
    if (desk.status?.is_team) showAgreement(await ask("GET", "/page/agreement"));
  }

  async function invite() {
    const { token } = await ask("POST", "/page/team", { name: name.value, may_review: mayReview.checked });
    await load();
    write("link-owner", name.value.trim());
    [link.value, name.value, mayReview.checked] = [`${location.origin}/?token=${token}`, "", false];
    part("link-row").hidden = false;
    part("link-is-local").hidden = !["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
    link.focus();
    link.select();
  }

  onSubmit("invitation", () => screen.run(invite, false));
  overlap.onchange = () => screen.run(() => overlap.reportValidity() && send("PUT", "/page/overlap", { share: overlap.valueAsNumber / 100 }), false);
  return () => {
    screen.open(load);
    name.focus();
  };
}
