// Finding words by offset.

import { firstIndex } from "../common/text-view.js";

/** @typedef {{start: number, end: number}} Extent */

/** @type {(a: Extent, b: Extent) => boolean} */
export const coincide = (a, b) => a.start === b.start && a.end === b.end;
/** @type {(a: Extent, b: Extent) => boolean} */
export const overlap = (a, b) => a.start < b.end && b.start < a.end;
/** @type {(outer: Extent, inner: Extent) => boolean} */
export const holds = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;
/** @type {(a: Extent, b: Extent) => boolean} */
export const cross = (a, b) => overlap(a, b) && !holds(a, b) && !holds(b, a);
/** @type {(a: Extent, b: Extent) => number} */
export const outerFirst = (a, b) => a.start - b.start || b.end - a.end;

/**
 * Gives a function that finds which of the `extents` overlap another, without going through them all.
 * @template {Extent} Item
 * @param {Item[]} extents
 * @returns {(one: Extent) => Item[]}
 */
export function overlapsAmong(extents) {
  const sorted = [...extents].sort(outerFirst);
  let furthest = 0;
  const reaches = sorted.map(({ end }) => (furthest = Math.max(furthest, end)));
  return (one) => {
    const [from, to] = [firstIndex(reaches, (end) => end > one.start), firstIndex(sorted, ({ start }) => start >= one.end)];
    return sorted.slice(from, to).filter((other) => overlap(other, one));
  };
}

export class Words {
  /** @param {[number, number][]} tokens */
  constructor(tokens) {
    this.all = tokens.map(([start, end]) => ({ start, end }));
  }

  /**
   * The first word that ends after `offset`.
   * @param {number} offset
   * @returns {Extent | undefined}
   */
  after(offset) {
    return this.all[firstIndex(this.all, ({ end }) => end > offset)];
  }

  /**
   * The last word that starts before `offset`.
   * @param {number} offset
   * @returns {Extent | undefined}
   */
  before(offset) {
    return this.all[firstIndex(this.all, ({ start }) => start >= offset) - 1];
  }

  /**
   * The whole words that `extent` touches.
   * @param {Extent} extent
   */
  around({ start, end }) {
    const [first, last] = [this.after(start), this.before(end)];
    return first && last && first.start < last.end ? { start: first.start, end: last.end } : undefined;
  }

  /**
   * `extent` with one edge moved by a word, unless nothing would be left.
   * @param {Extent} extent
   * @param {"start" | "end"} edge
   * @param {boolean} forwards
   */
  nudged({ start, end }, edge, forwards) {
    const word = forwards ? this.after(edge === "end" ? end : (this.after(start)?.end ?? end))
      : this.before(edge === "start" ? start : (this.before(end)?.start ?? start));
    const moved = word && { start, end, [edge]: word[edge] };
    return moved && moved.start < moved.end ? moved : undefined;
  }
}
