// Copies of a text that came with different labels.

import { counted, part, write } from "../common/dom.js";
import { keyOf } from "./editor.js";

/**
 * @typedef {import("./editor.js").Span} Span
 * @typedef {{id: number, spans: Span[]}} Rival
 */

const LISTED = 5;

/** @param {{count: number}} conflicts */
export function showConflicts({ count }) {
  part("open-conflict").hidden = !count;
  write("open-conflict", `Settle ${counted(count, "conflict")}`);
}

/**
 * Says how the open document differs from another copy of its text.
 * @param {import("./sheet.js").Sheet} sheet
 */
export function showRival({ rival, editor, view }) {
  /** @type {(spans: Span[], others: Span[]) => string} */
  function only(spans, others) {
    const shared = new Set(others.map(keyOf));
    const own = spans.filter((span) => !shared.has(keyOf(span)));
    const named = own.slice(0, LISTED).map((span) => `“\u2068${view.slice(span)}\u2069” as ${editor.labels().get(span.label)?.name ?? "…"}`);
    return named.join(", ") + (own.length > LISTED ? ` and ${own.length - LISTED} more` : "");
  }
  const here = rival ? only(editor.spans, rival.spans) : "";
  const there = rival ? only(rival.spans, editor.spans) : "";
  part("rival").hidden = !here && !there;
  if (!rival) return;
  write("rival-difference", `#${rival.id} has the same text with other labels.${here && ` Only here: ${here}.`}${there && ` Only there: ${there}.`}`);
  write("open-rival", `Show #${rival.id}`);
}
