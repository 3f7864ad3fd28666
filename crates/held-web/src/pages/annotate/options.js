// One question with its answers, each under a key, and each shown as the passage would then be marked.

import { element } from "../common/dom.js";
import { TextView } from "../common/text-view.js";
import { outerFirst, overlap } from "./words.js";

/**
 * @typedef {import("./editor.js").Span} Span
 * @typedef {import("./words.js").Extent} Extent
 * @typedef {{key: string, title: string, spans?: Span[], choose: () => unknown}} Option
 * @typedef {{text: string, from: number, focus: Extent, others: Span[]}} Passage Its text starts at the offset `from`.
 */

/** Code points on either side of what is asked about. */
const AROUND = 220;

/**
 * @param {Passage} passage
 * @param {Span[]} spans
 * @param {import("./labels.js").Labels} labels
 */
function excerpt({ text, from, focus, others }, spans, labels) {
  const characters = Array.from(text);
  let [start, end] = [Math.max(0, focus.start - from - AROUND), Math.min(characters.length, focus.end - from + AROUND)];
  while (start > 0 && start < focus.start - from && /\S/.test(characters[start - 1])) start++;
  while (end < characters.length && end > focus.end - from && /\S/.test(characters[end])) end--;
  const lead = start + from > 0 ? "… " : "";
  const [shown, shift] = [{ start: start + from, end: end + from }, lead.length - start - from];
  /** @type {(extent: Extent, label: string, className: string) => import("../common/text-view.js").Mark} */
  const mark = (extent, label, className) =>
    ({ start: Math.max(extent.start, shown.start) + shift, end: Math.min(extent.end, shown.end) + shift, label, className });
  /** @type {(span: Span, style: string) => import("../common/text-view.js").Mark} */
  const markOf = (span, style) => mark(span, labels.get(span.label)?.name ?? "…", `${labels.get(span.label)?.colour ?? ""} ${style}`);
  const own = spans.length ? spans.map((span) => markOf(span, "chosen")) : [mark(focus, "", "unmarked")];
  const root = element("div", { className: "text" });
  const flat = characters.slice(start, end).map((character) => (/\s/.test(character) ? " " : character)).join("");
  const marks = [...others.filter((span) => overlap(span, shown)).map((span) => markOf(span, "muted")), ...own];
  new TextView(root, lead + flat + (end < characters.length ? " …" : "")).show(marks.sort(outerFirst));
  return root;
}

/**
 * @param {HTMLElement} root
 * @param {Passage} passage
 * @param {Option[]} options those without spans are only buttons
 * @param {import("./labels.js").Labels} labels
 */
export function showOptions(root, passage, options, labels) {
  const button = (/** @type {Option} */ { key, title, choose }) => {
    const made = element("button", { onclick: choose }, element("kbd", {}, key.toUpperCase()), " ", element("bdi", {}, title));
    made.dataset.key = key;
    return made;
  };
  const cards = options.flatMap((one) => (one.spans ? [element("section", { className: "option" }, button(one), excerpt(passage, one.spans, labels))] : []));
  root.replaceChildren(...cards, element("div", { className: "row" }, ...options.filter(({ spans }) => !spans).map(button)));
}
