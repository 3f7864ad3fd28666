// A report under review, as it will be redacted.

import { counted, find, part, write } from "../common/dom.js";
import { TextView, firstIndex } from "../common/text-view.js";
import { highlight, scrollTo } from "./selecting.js";
import { Words, coincide, holds, outerFirst, overlap } from "./words.js";

/**
 * @typedef {import("./words.js").Extent} Extent
 * @typedef {Extent & {label: string, group: string | null}} Mask
 * @typedef {{masks: Mask[], placeholders: string[], lookalikes: Mask[], revision: number,
 *   signature: {signed_by: string, time: string} | null, counts: {signed: number, all: number}}} State
 * @typedef {{id: number, name: string | null, text: string, tokens: [number, number][], body_end: number, format: string | null,
 *   has_model: boolean, doubts: Mask[], state: State}} StoredReport
 */

export class Report {
  /** @type {Mask[][]} */
  past = [];
  /** Whether Enter was pressed once while doubtful words were left. */
  isWarned = false;
  /** @type {Mask[]} Runs of unmasked words that a model suspects, or that look like a masked name. */
  doubts = [];
  /** A mask counts as one word. */
  words = new Words([]);
  /** @type {import("./selecting.js").Selector} Its spans are the masks and the doubts, whose edges do not move. */
  editor = { selection: null, chosen: null, everything: [], clicked: null, obstacle: () => null, reshape: (words) => (this.editor.selection = words) };

  /** @param {StoredReport} stored */
  constructor(stored) {
    this.stored = stored;
    this.state = stored.state;
    this.view = new TextView(part("review-body"), stored.text);
    this.take(stored.state);
    this.draw();
    write("review-name", `#${stored.id} ${stored.name ?? ""}`);
    write("review-format", (stored.format ?? "text").toUpperCase());
    part("review-as-text").hidden = !stored.format;
    part("review-no-model").hidden = stored.has_model;
    part("review-body").scrollTop = 0;
    const firstAside = this.view.range({ start: stored.body_end + 2, end: stored.body_end + 3 }).startContainer;
    if (this.view.slice({ start: stored.body_end, end: Infinity })) firstAside.parentElement?.closest("#review-body > div")?.classList.add("asides");
  }

  /** @param {State} state */
  take(state) {
    const { masks, lookalikes } = (this.state = state);
    const tokens = this.stored.tokens.flatMap(([start, end]) => uncovered({ start, end }, masks));
    this.words.all = [...tokens, ...masks].map(({ start, end }) => ({ start, end })).sort(outerFirst);
    this.doubts = [];
    for (const doubt of [...lookalikes, ...this.stored.doubts.map((one) => ({ ...one, group: null }))]) {
      for (const rest of uncovered(doubt, [...masks, ...this.doubts].filter((other) => overlap(other, doubt)).sort(outerFirst))) {
        const words = tokens.slice(firstIndex(tokens, ({ end }) => end > rest.start), firstIndex(tokens, ({ start }) => start >= rest.end));
        const solid = words.filter((word) => /[\p{L}\p{N}]/u.test(this.view.slice(word)));
        if (solid.length) this.doubts.push({ ...doubt, start: Math.max(rest.start, solid[0].start), end: Math.min(rest.end, solid[solid.length - 1].end) });
      }
    }
    this.editor = { ...this.editor, everything: [...masks, ...this.doubts].sort(outerFirst).map(({ start, end }) => ({ start, end, label: 0 })) };
    this.doubts.sort(outerFirst);
  }

  /** The masks that the selection touches. */
  get chosen() {
    const { selection } = this.editor;
    return this.state.masks.filter((mask) => selection && overlap(mask, selection));
  }

  /**
   * Selects the next or previous of these, if there is one.
   * @param {Extent[]} stops
   * @param {boolean} forwards
   */
  step(stops, forwards) {
    const from = this.editor.selection;
    const next = forwards ? stops.find(({ start }) => !from || start > from.start) : stops.filter(({ start }) => !from || start < from.start).at(-1);
    if (next) this.editor.selection = { start: next.start, end: next.end };
    return Boolean(next);
  }

  draw(scrolls = false) {
    const [{ masks, placeholders, signature, counts }, { selection }] = [this.state, this.editor];
    /** @type {(extent: Extent, label: string, style: string) => import("../common/text-view.js").Mark & {id: number}} */
    const mark = ({ start, end }, label, style) => ({ start, end, label, id: 0, className: style + (selection && holds(selection, { start, end }) ? " chosen" : "") });
    this.view.show([...masks.map((mask, at) => mark(mask, placeholders[at], "mask")), ...this.doubts.map((doubt) => mark(doubt, "", "doubt"))].sort(outerFirst));
    const isMark = this.editor.everything.some((span) => selection && coincide(span, selection));
    highlight(selection && !isMark ? this.view.range(selection) : null);
    if (scrolls && selection) scrollTo(part("review-body"), this.view.range(selection));

    write("review-tally", `${counted(masks.length, "mask")}, ${counted(this.doubts.length, "doubtful place")}`);
    write("review-progress", `${counts.signed.toLocaleString("en")} of ${counts.all.toLocaleString("en")} signed off`);
    write("review-signature", signature ? `Signed off by \u2068${signature.signed_by}\u2069, ${new Date(signature.time).toLocaleString()}` : "Not signed off");
    part("review-signature").classList.toggle("signed", Boolean(signature));
    this.say(this.#hint(), false);
    part("review-sign").hidden = Boolean(signature);
    part("review-copy").hidden = !signature;
    find("review-undo", HTMLButtonElement).disabled = !this.past.length;
  }

  /**
   * @param {string} message
   * @param {boolean} isUrgent
   */
  say(message, isUrgent) {
    write("review-hint", message);
    part("review-hint").classList.toggle("urgent", isUrgent);
  }

  #hint() {
    const { selection } = this.editor;
    if (!selection) return "Read it as its recipient would. Underlined words are doubtful, and not masked.";
    const quoted = `“\u2068${this.view.slice({ start: selection.start, end: Math.min(selection.end, selection.start + 100) })}\u2069”`;
    return this.chosen.some((mask) => coincide(mask, selection)) ? `This hides ${quoted}.` : `${quoted} can be read. To mask it, press A or a label’s digit.`;
  }
}

/**
 * The parts of `extent` outside the `covers`, which are in order and apart.
 * @param {Extent} extent
 * @param {Extent[]} covers
 */
function uncovered({ start, end }, covers) {
  const parts = [];
  for (let at = firstIndex(covers, (cover) => cover.end > start); covers[at]?.start < end; at++) {
    if (covers[at].start > start) parts.push({ start, end: covers[at].start });
    start = covers[at].end;
  }
  return start < end ? [...parts, { start, end }] : parts;
}
