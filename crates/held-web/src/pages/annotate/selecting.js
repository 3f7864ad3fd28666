// Selecting words and moving edges, by arrow keys and by mouse, and showing what is selected.

import { coincide } from "./words.js";

/**
 * @typedef {Pick<import("./editor.js").Editor, "selection" | "chosen" | "everything" | "clicked" | "obstacle" | "reshape">} Selector
 * @typedef {{editor: Selector, words: import("./words.js").Words, view: import("../common/text-view.js").TextView}} Surface
 * @typedef {import("./words.js").Extent} Extent
 */

/** A click may move this far. */
const SLIP_PIXELS = 3;
const SCROLL_MARGIN = 60;

/** @type {"start" | "end"} The edge of selected words that Shift and an arrow moved last. */
let freeEdge = "end";

/**
 * @param {Surface} sheet
 * @param {KeyboardEvent} event with an arrow key, Home or End
 */
export function moveByKey(sheet, { key, shiftKey, ctrlKey, altKey }) {
  const { editor, words } = sheet;
  const [from, forwards] = [editor.selection, key === "ArrowRight" || key === "ArrowDown"];
  const isSideways = key === "ArrowLeft" || key === "ArrowRight";
  if (!from || !isSideways) {
    const isFar = !from || key === "Home" || key === "End";
    const word = isFar ? words.all.at(key === "End" ? -1 : 0) : inNextRow(sheet, from, forwards);
    if (word && from && shiftKey) editor.reshape({ start: Math.min(from.start, word.start), end: Math.max(from.end, word.end) });
    else editor.selection = word ?? from;
  } else if (shiftKey) {
    const edge = ctrlKey || altKey ? "start" : editor.chosen ? "end" : freeEdge;
    let moved = words.nudged(from, edge, forwards);
    if (!moved && !editor.chosen) moved = words.nudged(from, (freeEdge = edge === "end" ? "start" : "end"), forwards);
    // An edge steps over a whole neighbour.
    let clear = moved;
    while (clear && editor.obstacle(clear)) clear = words.nudged(clear, edge, forwards);
    if (moved) editor.reshape(clear ?? moved);
    return;
  } else {
    // From several words, the first step leads to the first or last of them, so that nested entities are near.
    const [first, last] = [words.after(from.start), words.before(from.end)];
    const beside = forwards ? words.after(from.end) : words.before(from.start);
    editor.selection = (first !== last && !forwards ? last : beside) ?? (forwards ? last : first) ?? from;
  }
  freeEdge = "end";
}

/**
 * The word that is drawn nearest below or above `from`.
 * @param {Surface} sheet
 * @param {Extent} from
 * @param {boolean} downwards
 */
function inNextRow({ words, view }, from, downwards) {
  const step = (/** @type {Extent} */ word) => (downwards ? words.after(word.end) : words.before(word.start));
  const boxOf = (/** @type {Extent} */ word) => view.range(word).getBoundingClientRect();
  const origin = boxOf((downwards ? words.before(from.end) : words.after(from.start)) ?? from);
  /** @type {{word: Extent, box: DOMRect} | undefined} */
  let best;
  for (let word = step(from); word; word = step(word)) {
    const box = boxOf(word);
    const isBeyond = (/** @type {DOMRect} */ row) => (downwards ? box.top >= row.bottom : box.bottom <= row.top);
    const distance = (/** @type {DOMRect} */ { left, right }) => Math.abs(left + right - origin.left - origin.right);
    if (best && isBeyond(best.box)) break;
    if (isBeyond(origin) && (!best || distance(box) < distance(best.box))) best = { word, box };
  }
  return best?.word;
}

/**
 * @param {import("../common/text-view.js").Mark} mark
 * @param {Selector} editor
 */
export const spanOf = (mark, editor) => editor.everything.find((span) => coincide(span, mark) && "id" in mark && span.label === mark.id) ?? null;

/**
 * Turns the browser's selection into the editor's, when the mouse button is let go.
 * @param {Surface} sheet
 * @param {MouseEvent} down
 * @param {MouseEvent} up
 */
export function selectByMouse({ editor, words, view }, down, { target, shiftKey, altKey, detail, clientX, clientY }) {
  const native = getSelection();
  // With Shift and no earlier selection, Firefox sets no caret.
  const caret = native?.rangeCount ? null : document.caretPositionFromPoint?.(clientX, clientY);
  if (caret) native?.collapse(caret.offsetNode, caret.offset);
  if (!native?.anchorNode || !native.focusNode) return;
  const [anchor, focus] = [view.offsetAt(native.anchorNode, native.anchorOffset), view.offsetAt(native.focusNode, native.focusOffset)];
  const dragged = { start: Math.min(anchor, focus), end: Math.max(anchor, focus) };
  const isDrag = anchor !== focus && Math.hypot(clientX - down.clientX, clientY - down.clientY) > SLIP_PIXELS;
  // The caret lies between two letters, which may belong to different words.
  const beside = [focus, focus - 1, anchor].map((start) => words.around({ start, end: start + 1 }));
  const isPointed = (/** @type {DOMRect} */ box) => box.left <= clientX && clientX <= box.right && box.top <= clientY && clientY <= box.bottom;
  const pointed = beside.find((word) => word && [...view.range(word).getClientRects()].some(isPointed));
  const clicked = pointed ?? beside[0] ?? beside[1];
  const [from, mark] = [editor.selection, view.markAt(target)];
  native.removeAllRanges();
  freeEdge = "end";
  if (shiftKey && from && clicked) {
    const isNearerStart = clicked.start + clicked.end < from.start + from.end;
    editor.reshape(isNearerStart ? { start: clicked.start, end: from.end } : { start: from.start, end: clicked.end });
  } else if (isDrag) {
    const whole = words.around(dragged);
    const exact = whole && { start: Math.max(whole.start, dragged.start), end: Math.min(whole.end, dragged.end) };
    editor.selection = (altKey ? exact : whole) ?? null;
  } else if (mark && (detail < 2 || !pointed)) {
    editor.selection = spanOf(mark, editor);
    editor.clicked = editor.chosen && pointed ? { span: editor.chosen, word: pointed } : null;
  } else {
    editor.selection = clicked ?? null;
  }
}

/**
 * Calls `select` when a click or a drag that began in the `text` has ended, which may be outside it.
 * @param {HTMLElement} text
 * @param {(down: MouseEvent, up: MouseEvent) => void} select
 */
export function onSelecting(text, select) {
  text.addEventListener("mousedown", (down) => {
    const isOnScrollBar = down.target === text && down.offsetX >= text.clientWidth;
    if (down.button === 0 && !isOnScrollBar) addEventListener("mouseup", (up) => select(down, up), { once: true });
  });
}

/**
 * @param {HTMLElement} text
 * @param {Range} range
 */
export function scrollTo(text, range) {
  const [frame, box] = [text.getBoundingClientRect(), range.getBoundingClientRect()];
  const [above, below] = [frame.top + SCROLL_MARGIN - box.top, box.bottom - frame.bottom + SCROLL_MARGIN];
  if (above > 0 !== below > 0) text.scrollBy(0, above > 0 ? -above : below);
}

/**
 * Unlike the browser's selection, a highlight stays while a dialog has the focus.
 * @param {Range | null} range
 */
export function highlight(range) {
  const selection = getSelection();
  if ("highlights" in CSS) CSS.highlights.set("words", range ? new Highlight(range) : new Highlight());
  else if (range) selection?.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
}
