// Settling the documents on which two annotators differ, one difference at a time.

import { Refusal, ask } from "../common/api.js";
import { counted, element, find, part, write } from "../common/dom.js";
import { keyOf } from "./editor.js";
import { showOptions } from "./options.js";
import { Screen } from "./screen.js";
import { coincide, cross, outerFirst } from "./words.js";

/**
 * @typedef {import("./editor.js").Span} Span
 * @typedef {{annotator: string, work: {spans: Span[], revision: number}}} Version
 * @typedef {{id: number, name: string | null, text: string, revision: number, versions: Version[], left: number}} Dispute
 * @typedef {{start: number, end: number, sides: Span[][]}} Difference
 * @typedef {Dispute & {shared: Span[], differences: Difference[], choices: Span[][]}} Case
 */

/**
 * Marks that overlap make one difference, so that any choices together give a sound document.
 * @param {Dispute} dispute
 * @returns {Case}
 */
function caseOf(dispute) {
  const lists = dispute.versions.map(({ work }) => work.spans);
  const keys = lists.map((spans) => new Set(spans.map(keyOf)));
  const isShared = (/** @type {Span} */ span) => keys.every((own) => own.has(keyOf(span)));
  const lone = lists.flatMap((spans, side) => spans.filter((span) => !isShared(span)).map((span) => ({ span, side })));
  /** @type {Difference[]} */
  const differences = [];
  for (const { span, side } of lone.sort((a, b) => outerFirst(a.span, b.span))) {
    let last = differences.at(-1);
    if (!last || last.end <= span.start) differences.push((last = { start: span.start, end: span.end, sides: [[], []] }));
    last.end = Math.max(last.end, span.end);
    last.sides[side].push(span);
  }
  return { ...dispute, shared: lists[0].filter(isShared), differences, choices: [] };
}

/**
 * @param {import("./desk.js").Desk} desk
 * @returns {() => void} opens the screen
 */
export function setUpSettling(desk) {
  const screen = new Screen("settling");
  /** @type {Case | null} */
  let current = null;
  /** @type {Case[]} Those that were settled since the screen was opened. */
  let settled = [];

  /** @param {number} after */
  async function load(after) {
    const dispute = await ask("GET", `/page/disputes/after/${after}`);
    current = dispute && caseOf(dispute);
    draw();
  }

  /**
   * @param {Difference} difference a key that was meant for another does nothing
   * @param {Span[]} spans
   */
  async function choose(difference, spans) {
    const open = current;
    if (!open || open.differences[open.choices.length] !== difference) return;
    const choices = [...open.choices, spans];
    if (choices.length < open.differences.length) {
      open.choices = choices;
      return draw();
    }
    const of_versions = open.versions.map(({ work }) => work.revision);
    try {
      const all = [...open.shared, ...choices.flat()].sort(outerFirst);
      open.revision = (await ask("PUT", `/page/disputes/${open.id}`, { spans: all, revision: open.revision, of_versions })).revision;
    } catch (error) {
      if (error instanceof Refusal && error.status === 409) await load(open.id - 1);
      throw error;
    }
    settled.push(open);
    await load(open.id);
  }

  function undo() {
    if (!current?.choices.pop()) current = settled.pop() ?? current;
    draw();
  }

  function draw() {
    find("settling-undo", HTMLButtonElement).disabled = !current?.choices.length && !settled.length;
    part("settling-skip").hidden = !current;
    if (!current) {
      write("settling-place", "");
      return part("settling-body").replaceChildren(element("h2", { className: "ending" }, "Nothing is in dispute"));
    }
    const { id, name, text, versions, left, shared, differences, choices } = current;
    const difference = differences[choices.length];
    const [first, second] = difference.sides;
    write("settling-place", `#${id} ${name ?? ""} · difference ${choices.length + 1} of ${differences.length} · ${counted(left, "document")} left`);
    /** @type {(key: string, title: string, spans: Span[]) => import("./options.js").Option} */
    const option = (key, title, spans) => ({ key, title, choose: () => screen.run(() => choose(difference, spans)) });
    const options = versions.map(({ annotator }, side) => ({ ...option(`${side + 1}`, annotator, difference.sides[side]), spans: difference.sides[side] }));
    const clash = first.some((a) => second.some((b) => cross(a, b) || (coincide(a, b) && desk.labels.areKin(a.label, b.label))));
    const more = first.length && second.length ? [...(clash ? [] : [option("3", "Both", [...first, ...second])]), option("0", "Neither", [])] : [];
    showOptions(part("settling-body"), { text, from: 0, focus: difference, others: [...shared, ...choices.flat()] }, [...options, ...more], desk.labels);
  }

  part("settling-undo").onclick = () => screen.run(undo);
  part("settling-skip").onclick = () => screen.run(() => load(current?.id ?? 0));
  screen.dialog.addEventListener("close", () => desk.refresh());
  return () =>
    screen.open(async () => {
      [current, settled] = [null, []];
      part("settling-body").replaceChildren();
      await desk.sheet?.saver.settle();
      await load(0);
    });
}
