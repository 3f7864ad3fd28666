// A text with nested marks. Offsets count code points, as everywhere in held; the DOM counts UTF-16 units.

import { element } from "./dom.js";

/**
 * @typedef {{start: number, end: number, label: string, className: string}} Mark
 * @typedef {{start: number, end: number, block: HTMLElement, shown: string, nodes: Text[]}} Line
 */

const LINE_BREAK = /^[\n\r\v\f\u0085\u2028\u2029]$/;
const COLOURS = 24;
/** A browser lays out a whole paragraph again after any change, so a longer one is shown as several. */
const PARAGRAPH_CHARACTERS = 1500;
const ROW_CHARACTERS = 80;

/**
 * Whether a paragraph that is `length` long so far is cut before `at`: after a sentence, or failing that after a word.
 * @param {string[]} characters
 * @param {number} at
 * @param {number} length
 */
function isCut(characters, at, length) {
  if (length < PARAGRAPH_CHARACTERS) return false;
  const before = characters.slice(at - 5, at).join("");
  return /(\p{L}{3}[.!?؟।] |\s[.!?] |。)$/u.test(before) || (length > 2 * PARAGRAPH_CHARACTERS && before.endsWith(" "));
}

/** @param {number} number the place of a top label among the top labels */
export const colourClass = (number) => `c${number % COLOURS}`;

/**
 * The index of the first item for which `isReached` holds, given that it holds for all later ones.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => boolean} isReached
 */
export function firstIndex(items, isReached) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isReached(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

export class TextView {
  /** @type {Line[]} */
  #lines = [];
  /** @type {WeakMap<Node, number>} */
  #starts = new WeakMap();
  /** @type {WeakMap<Element, Mark>} */
  #marks = new WeakMap();
  #characters;

  /**
   * @param {HTMLElement} root
   * @param {string} text
   */
  constructor(root, text) {
    const characters = (this.#characters = Array.from(text));
    const blocks = document.createDocumentFragment();
    for (let start = 0, end = 0; end <= characters.length; end++) {
      const isBreak = end === characters.length || LINE_BREAK.test(characters[end]);
      if (!isBreak && !isCut(characters, end, end - start)) continue;
      // Each line has its own direction, and is drawn again only when its marks change.
      const block = blocks.appendChild(element("div", { dir: "auto" }));
      // The height that it is taken to have until it comes into view.
      block.style.containIntrinsicHeight = `auto ${Math.ceil((end - start) / ROW_CHARACTERS)}lh`;
      this.#starts.set(block, start);
      this.#lines.push({ start, end, block, shown: "", nodes: [] });
      if (characters[end] === "\r" && characters[end + 1] === "\n") end++;
      start = isBreak ? end + 1 : end;
    }
    root.replaceChildren(blocks);
  }

  /** @param {{start: number, end: number}} extent */
  slice({ start, end }) {
    return this.#characters.slice(start, end).join("");
  }

  /** @param {Mark[]} marks in order of their starts, outer ones first */
  show(marks) {
    /** @type {Mark[]} */
    let current = [];
    let next = 0;
    for (const line of this.#lines) {
      current = current.filter((mark) => mark.end > line.start);
      while (next < marks.length && marks[next].start < line.end) current.push(marks[next++]);
      const shown = JSON.stringify(current);
      if (shown !== line.shown) this.#draw(line, current);
      line.shown = shown;
    }
  }

  /**
   * @param {Line} line
   * @param {Mark[]} marks
   */
  #draw(line, marks) {
    const content = document.createDocumentFragment();
    /** @type {{mark: Mark, shape: HTMLElement}[]} */
    const open = [];
    const innermost = () => open.at(-1)?.shape ?? content;
    const begin = (/** @type {Mark} */ mark) => {
      const shape = innermost().appendChild(element("mark", { className: mark.className }));
      shape.classList.toggle("resumed", mark.start < line.start);
      this.#marks.set(shape, mark);
      open.push({ mark, shape });
    };
    line.nodes = [];
    for (let at = line.start, next = 0; at < line.end; ) {
      while (next < marks.length && marks[next].start <= at) begin(marks[next++]);
      const end = Math.min(line.end, marks[next]?.start ?? line.end, ...open.map(({ mark }) => mark.end));
      const node = innermost().appendChild(new Text(this.slice({ start: at, end })));
      this.#starts.set(node, at);
      line.nodes.push(node);
      at = end;
      // A mark that crosses the end of another is closed with it and opened again.
      const ended = open.findIndex(({ mark }) => mark.end <= at);
      for (const { mark, shape } of ended < 0 ? [] : open.splice(ended)) {
        if (mark.end <= at) shape.dataset.label = mark.label;
        else if (at < line.end) begin(mark);
      }
    }
    for (const { mark, shape } of open) {
      if (this.slice({ start: line.end, end: mark.end }).trim()) shape.classList.add("unfinished");
      else shape.dataset.label = mark.label;
    }
    line.block.replaceChildren(content);
  }

  /** @param {EventTarget | null} target */
  markAt(target) {
    const shape = target instanceof Element ? target.closest("mark") : null;
    return shape ? this.#marks.get(shape) : undefined;
  }

  /**
   * The offset of a place in the DOM. Places outside the text count as its start or end.
   * @param {Node} node
   * @param {number} within
   * @returns {number}
   */
  offsetAt(node, within) {
    const start = this.#starts.get(node);
    if (node instanceof Text && start !== undefined) return start + Array.from(node.data.slice(0, within)).length;
    const place = new Range();
    place.setStart(node, within);
    const line = this.#lines[firstIndex(this.#lines, ({ block }) => place.comparePoint(block, block.childNodes.length) >= 0)];
    if (!line) return this.#characters.length;
    const following = line.nodes.find((text) => place.comparePoint(text, 0) >= 0);
    return following ? this.#startOf(following) : line.end;
  }

  /** @param {Node} node */
  #startOf(node) {
    return this.#starts.get(node) ?? 0;
  }

  /**
   * @param {number} offset
   * @param {number} character the offset of the character whose node is wanted
   * @returns {[Node, number]}
   */
  #placeOf(offset, character) {
    const line = this.#lines[firstIndex(this.#lines, ({ start }) => start > character) - 1];
    const node = line.nodes[firstIndex(line.nodes, (text) => this.#startOf(text) > character) - 1];
    if (!node) return [line.block, 0];
    return [node, Math.min(node.length, this.slice({ start: this.#startOf(node), end: offset }).length)];
  }

  /** @param {{start: number, end: number}} extent */
  range({ start, end }) {
    const range = new Range();
    range.setStart(...this.#placeOf(start, start));
    range.setEnd(...this.#placeOf(end, end - 1));
    return range;
  }
}
