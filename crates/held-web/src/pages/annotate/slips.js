// Going through the marks that models doubt most.

import { ask, send } from "../common/api.js";
import { element, find, part, sentenceOf, write } from "../common/dom.js";
import { keyOf } from "./editor.js";
import { showOptions } from "./options.js";
import { Screen } from "./screen.js";

/**
 * @typedef {import("./editor.js").Span} Span
 * @typedef {{slip: {document: number, span: Span, proposed: number, chance: number}, name: string | null, from: number, text: string}} Item
 * @typedef {{item: Item, removed: Span | null, added: Span | null}} Decision
 */

const POLL_MILLISECONDS = 1000;
const METHOD = "Three models each learn from two thirds of the finished documents, and judge the marks in the rest. That takes as long as two or three trainings.";

/**
 * @param {import("./desk.js").Desk} desk
 * @returns {() => void} opens the screen
 */
export function setUpSlips(desk) {
  const screen = new Screen("slips");
  /** @type {Item[]} */
  let items = [];
  /** @type {Decision[]} */
  let decisions = [];
  let timer = 0;

  /** @type {(title: string, advice: string, canSeek: boolean) => void} */
  function say(title, advice, canSeek) {
    write("slips-place", "");
    const seek = element("button", { className: "primary", onclick: () => screen.run(() => send("POST", "/page/slips").then(load)) }, "Look for slips ", element("kbd", {}, "Enter"));
    seek.dataset.key = "Enter";
    const parts = [element("h2", {}, title), element("p", { className: "faint" }, advice), ...(canSeek ? [seek] : [])];
    part("slips-body").replaceChildren(element("div", { className: "ending" }, ...parts));
  }

  async function load() {
    clearTimeout(timer);
    const { state, slips, problem } = await ask("GET", "/page/slips");
    items = slips ?? [];
    draw();
    if (state === "seeking") {
      say("Looking for slips…", `${METHOD} You can close this and go on meanwhile.`, false);
      timer = setTimeout(() => screen.dialog.open && screen.run(load, false), POLL_MILLISECONDS);
    } else if (!items.length) {
      say(state === "found" ? "No mark is doubted" : "Which marks may be wrong?", problem ? sentenceOf(problem) : METHOD, true);
    }
  }

  /**
   * @param {Item} item a key that was meant for another does nothing
   * @param {Span | null} added
   */
  async function decide(item, added) {
    if (item !== items[0]) return;
    const { document, span } = item.slip;
    const answer = await ask("PUT", `/page/slips/${document}`, { old: span, new: added }).catch(async (error) => {
      await load();
      throw error;
    });
    decisions.push({ item, removed: answer?.removed ?? null, added });
    items.shift();
    await (items.length ? draw() : load());
  }

  async function undo() {
    const last = decisions.at(-1);
    if (!last) return;
    if (last.removed) await send("PUT", `/page/slips/${last.item.slip.document}`, { old: last.added, new: last.removed });
    decisions.pop();
    items.unshift(last.item);
    draw();
  }

  function draw() {
    const [item] = items;
    find("slips-undo", HTMLButtonElement).disabled = !decisions.length;
    part("slips-open").hidden = !item;
    if (!item) return;
    const { slip: { document, span, proposed, chance }, name, from, text } = item;
    const [own, other] = [span.label, proposed].map((label) => desk.labels.get(label)?.name ?? "…");
    write("slips-place", `#${document} ${name ?? ""} · a model gives ${own} a chance of ${(100 * chance).toFixed(1)}%`);
    const changed = { ...span, label: proposed };
    /** @type {(added: Span | null) => () => unknown} */
    const choosing = (added) => () => screen.run(() => decide(item, added));
    const options = [
      { key: "1", title: `Keep ${own}`, spans: [span], choose: choosing(span) },
      { key: "2", title: `Make it ${other}`, spans: [changed], choose: choosing(changed) },
      { key: "0", title: "Remove the mark", choose: choosing(null) },
    ];
    showOptions(part("slips-body"), { text, from, focus: span, others: [] }, options, desk.labels);
  }

  part("slips-undo").onclick = () => screen.run(undo);
  part("slips-open").onclick = async () => {
    const { document, span } = items[0]?.slip ?? {};
    if (!document || !span) return;
    screen.dialog.close();
    await desk.open(document);
    if (desk.sheet?.id === document) desk.sheet.act((editor) => (editor.selection = editor.spans.find((own) => keyOf(own) === keyOf(span)) ?? null));
  };
  screen.dialog.addEventListener("close", () => desk.refresh());
  return () =>
    screen.open(async () => {
      decisions = [];
      await desk.sheet?.saver.settle();
      await load();
    });
}
