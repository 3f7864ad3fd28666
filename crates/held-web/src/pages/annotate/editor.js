// What a person does to one document: the selection, the spans and the undo history. Nothing here touches the page.

import { coincide, cross, holds, outerFirst, overlap, overlapsAmong } from "./words.js";

/**
 * @typedef {import("./words.js").Extent} Extent
 * @typedef {Extent & {label: number, partial?: boolean, keys?: string}} Span
 * @typedef {{spans: Span[], rejected: Span[]}} Spans
 * @typedef {Spans & {selection: Extent | Span | null}} Snapshot
 */

const CROSSES = "That would cross another entity. Entities may lie inside each other, but not overlap in part.";
const IS_TAKEN = "Another entity of this kind has just those words.";

/** @param {Span} span */
export const keyOf = ({ start, end, label }) => `${start} ${end} ${label}`;

export class Editor {
  /** @type {Snapshot[]} */
  past = [];
  /** @type {Snapshot[]} */
  future = [];
  /** @type {Extent | Span | null} Words, or one of `spans` or `suggestions`. */
  selection = null;
  /** @type {Span[]} Those of the model's spans that are still open. */
  suggestions = [];
  /** @type {Map<Span, number> | null} The model's spans and their scores. */
  scores = null;
  /** @type {{span: Span, word: Extent} | null} The word at which a span was clicked. */
  clicked = null;
  /** @type {Map<Span, Span[]>} The other places of each name that was marked. They are suggested while it stays. */
  #offers = new Map();
  /** @type {Span[]} Spans that the model finds too unlikely to suggest. */
  hunches = [];
  /** @type {Set<Span>} Words that were pointed at, under their likeliest label. They are suggested in place of what they correct. */
  #pointed = new Set();

  /**
   * @param {Spans} work
   * @param {() => import("./labels.js").Labels} labels
   * @param {() => void} onChange called when there is something to save
   * @param {(extent: Extent) => Extent[]} repeatsOf where else these words stand
   */
  constructor({ spans, rejected }, labels, onChange, repeatsOf) {
    this.repeatsOf = repeatsOf;
    this.spans = spans;
    this.rejected = rejected;
    this.labels = labels;
    this.onChange = onChange;
  }

  get chosen() {
    return this.selection && "label" in this.selection ? this.selection : null;
  }

  /** Spans and suggestions in reading order. */
  get everything() {
    return [...this.spans, ...this.suggestions].sort(outerFirst);
  }

  /** @param {{span: Span, score: number}[]} suggested */
  suggest(suggested) {
    this.scores = new Map(suggested.map(({ span, score }) => [span, score]));
    this.refreshSuggestions();
  }

  refreshSuggestions() {
    const [labels, rejected] = [this.labels(), new Set(this.rejected.map(keyOf))];
    const spansAt = overlapsAmong(this.spans);
    /** @param {Span} one */
    const isSettled = (one) => spansAt(one).some((span) => cross(span, one) || (coincide(span, one) && labels.areKin(span.label, one.label)));
    const pointed = [...this.#pointed].filter((one) => !rejected.has(keyOf(one)));
    const uncorrected = this.#proposed().filter((one) => !pointed.some((other) => this.#corrects(other, one)));
    const known = [...uncorrected, ...pointed].filter(({ label }) => labels.get(label));
    this.suggestions = known.filter((one) => !rejected.has(keyOf(one)) && !isSettled(one)).sort(outerFirst);
    if (this.chosen && !this.everything.includes(this.chosen)) this.release();
  }

  /** The model's spans, and the offers that cross none of those and lie in no entity of their kind. */
  #proposed() {
    const [found, labels] = [[...(this.scores?.keys() ?? [])], this.labels()];
    const othersAt = overlapsAmong([...found, ...this.spans]);
    /** @type {Span[]} */
    const offered = [];
    /** @type {(one: Span) => (other: Span) => boolean} */
    const clashesWith = (one) => (other) => cross(other, one) || (holds(other, one) && labels.areKin(other.label, one.label));
    for (const [origin, offers] of this.#offers) {
      if (!this.spans.some((span) => coincide(span, origin) && labels.areKin(span.label, origin.label))) continue;
      offered.push(...offers.filter((one) => !othersAt(one).some(clashesWith(one)) && !offered.some(clashesWith(one))));
    }
    return [...found, ...offered];
  }

  /** @type {(span: Span, other: Span) => boolean} */
  #corrects = (span, other) => cross(span, other) || (overlap(span, other) && this.labels().areKin(span.label, other.label));

  /**
   * Suggests the selected words, if there is a clue to their label: what the model sees there, or the same words elsewhere.
   * @param {number} [asked] the only label that is looked for
   */
  point(asked) {
    const words = this.selection;
    if (!words || this.chosen) return;
    const share = (/** @type {Extent} */ { start, end }) =>
      (Math.min(end, words.end) - Math.max(start, words.start)) / (Math.max(end, words.end) - Math.min(start, words.start));
    const [near] = [...this.suggestions, ...this.hunches].filter((span) => overlap(span, words)).sort((a, b) => share(b) - share(a));
    const repeats = this.scores ? this.repeatsOf(words) : [];
    const label = asked ?? (near ?? this.everything.find((span) => repeats.some((repeat) => coincide(repeat, span))))?.label;
    if (label === undefined) return;
    const span = { start: words.start, end: words.end, label };
    const isKnown = this.everything.some((other) => coincide(other, span)) || this.rejected.some((other) => keyOf(other) === keyOf(span));
    if (isKnown || this.spans.some((other) => this.#corrects(span, other))) return;
    this.#pointed = new Set([...this.#pointed].filter((other) => !this.#corrects(span, other))).add(span);
    this.selection = span;
    this.refreshSuggestions();
  }

  /** Takes back what `point` made of the selection, so that it is mere words again. */
  #unpoint() {
    if (this.chosen && this.#pointed.delete(this.chosen)) this.refreshSuggestions();
  }

  /** Lets go of the chosen span and keeps its words, or else lets go of the words. */
  release() {
    const chosen = this.chosen;
    this.selection = chosen && { start: chosen.start, end: chosen.end };
    if (chosen && this.#pointed.delete(chosen)) this.refreshSuggestions();
  }

  /**
   * Chooses the next or previous span, if there is one.
   * @param {boolean} forwards
   */
  step(forwards) {
    const [all, from] = [this.everything, this.selection];
    const order = forwards ? all : all.reverse();
    const isNext = (/** @type {Span} */ span) => !from || (forwards ? span.start >= from.start : span.start <= from.start);
    const next = this.chosen ? order[order.indexOf(this.chosen) + 1] : order.find(isNext);
    if (next) this.selection = next;
    return Boolean(next);
  }

  /** @param {number} label */
  label(label) {
    this.#unpoint();
    const selection = this.selection;
    if (!selection) throw new Error("Select some words first.");
    const isKin = (/** @type {Span} */ span) => this.labels().areKin(span.label, label);
    const { span: clicked, word } = this.clicked ?? {};
    // A role is the whole entity's, and a label of another kind is meant for the word.
    const nests = clicked && word && clicked === this.chosen && !isKin(clicked) && !coincide(clicked, word);
    const { start, end } = nests ? word : selection;
    const old = (nests ? null : this.chosen) ?? this.everything.find((span) => coincide(span, { start, end }) && isKin(span));
    const corrected = old ? [] : this.suggestions.filter((span) => isKin(span) && (span.start === start || span.end === end));
    const span = { start, end, label, keys: old?.keys };
    // Another mention may have another role, or none, so each is offered under the top label.
    const top = this.labels().get(label)?.path[0].id ?? label;
    if (!old) this.#offers.set(span, this.repeatsOf(span).map((extent) => ({ ...extent, label: top })));
    this.#replace(old, span, corrected);
  }

  /**
   * Changes several spans in one step. Suggestions among them are accepted.
   * @param {Span[]} olds
   * @param {(old: Span) => Span} changed
   */
  change(olds, changed) {
    const present = new Set(this.everything);
    const news = new Map(olds.filter((old) => present.has(old)).map((old) => [old, changed(old)]));
    const all = [...this.spans, ...this.suggestions.filter((span) => news.has(span))].map((span) => news.get(span) ?? span);
    const spans = [...new Map(all.map((span) => [keyOf(span), span])).values()];
    const relabelled = [...news].filter(([old, span]) => old.label !== span.label).map(([old]) => old);
    this.#commit({ spans, rejected: this.#rejecting(...relabelled), selection: (this.chosen && news.get(this.chosen)) ?? this.selection });
  }

  /**
   * Why the chosen span cannot have these edges, if it cannot.
   * @param {Extent} extent
   */
  obstacle(extent) {
    const chosen = this.chosen;
    if (!chosen || coincide(chosen, extent)) return null;
    const others = this.spans.filter((other) => other !== chosen);
    if (others.some((other) => cross(other, extent))) return CROSSES;
    return others.some((other) => coincide(other, extent) && this.labels().areKin(other.label, chosen.label)) ? IS_TAKEN : null;
  }

  /**
   * Moves the edges of the chosen span, or of the selected words.
   * @param {Extent} extent
   */
  reshape({ start, end }) {
    this.#unpoint();
    const obstacle = this.obstacle({ start, end });
    if (obstacle) throw new Error(obstacle);
    if (this.chosen) this.#replace(this.chosen, { ...this.chosen, start, end });
    else this.selection = { start, end };
  }

  accept() {
    const suggestion = this.suggestions.find((span) => span === this.chosen);
    if (!suggestion) return this.#goToSuggestion();
    this.#replace(suggestion, { ...suggestion });
    this.#goToSuggestion();
  }

  acceptAll() {
    if (!this.suggestions.length) return;
    this.#commit({ spans: [...this.spans, ...this.suggestions.map((span) => ({ ...span }))], rejected: this.rejected, selection: null });
  }

  /** @param {Span[]} others these go with it */
  remove(others = []) {
    const selection = this.selection;
    const old = this.chosen ?? this.everything.reverse().find((span) => selection && holds(span, selection));
    if (!old) throw new Error("Choose an entity first, with Tab or a click.");
    const wasSuggested = this.suggestions.includes(old);
    const spans = this.spans.filter((span) => span !== old && !others.includes(span));
    this.#commit({ spans, rejected: this.#rejecting(old, ...others), selection: { start: old.start, end: old.end } });
    if (wasSuggested) this.#goToSuggestion();
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  #goToSuggestion() {
    const from = this.selection?.start ?? 0;
    this.selection = this.suggestions.find(({ start }) => start >= from) ?? this.suggestions[0] ?? this.selection;
  }

  /**
   * A span that was removed or changed must not come back as a suggestion.
   * @param {...Span} olds
   */
  #rejecting(...olds) {
    const offered = [...(this.scores?.keys() ?? []), ...[...this.#offers.values()].flat(), ...this.#pointed];
    const suggested = offered.filter((span) => olds.some((old) => coincide(span, old) && this.labels().areKin(span.label, old.label)));
    const known = new Set(this.rejected.map(keyOf));
    return [...this.rejected, ...suggested.filter((span) => !known.has(keyOf(span)))];
  }

  /**
   * @param {Span | undefined} old
   * @param {Span} span
   * @param {Span[]} corrected the suggestions that it stands in for
   */
  #replace(old, span, corrected = []) {
    const others = this.spans.filter((other) => other !== old);
    const isMoved = !old || !coincide(old, span);
    if (isMoved && others.some((other) => cross(other, span))) throw new Error(CROSSES);
    const isTwin = (/** @type {Span} */ other) => coincide(other, span) && this.labels().areKin(other.label, span.label);
    const kept = this.spans.filter((other) => other === old || !isTwin(other));
    const spans = old && kept.includes(old) ? kept.map((other) => (other === old ? span : other)) : [...kept, span];
    const rejected = old && keyOf(old) !== keyOf(span) ? this.#rejecting(old) : this.rejected;
    this.#commit({ spans, rejected: [...rejected, ...corrected], selection: span });
  }

  /** @param {Snapshot} snapshot */
  #commit(snapshot) {
    this.future = [];
    this.#travel([snapshot], this.past);
  }

  /**
   * @param {Snapshot[]} from
   * @param {Snapshot[]} to
   */
  #travel(from, to) {
    const snapshot = from.pop();
    if (!snapshot) return;
    to.push({ spans: this.spans, rejected: this.rejected, selection: this.selection });
    Object.assign(this, snapshot);
    this.refreshSuggestions();
    this.onChange();
  }
}
