// What each key does.

import { part } from "../common/dom.js";
import { moveByKey } from "./selecting.js";

/** Keys that press a button, whether it is shown or not. */
const BUTTONS = new Map(Object.entries({
  a: "accept", A: "accept-all", x: "remove", Delete: "remove", Backspace: "remove", z: "undo", Z: "redo", y: "redo",
  X: "remove-all", Enter: "done", "Shift+Enter": "accept-and-finish", s: "skip", b: "back", "/": "open-finder", "?": "open-help",
}));
/** Holding these down must not rush through documents. */
const ONCE = ["done", "accept-and-finish", "skip", "back"];

/**
 * Letters go by Shift, not Caps Lock, and by their place on keyboards without Latin letters.
 * @param {KeyboardEvent} event
 */
export function keyName({ key, code, shiftKey }) {
  if (key === "Enter" && shiftKey) return "Shift+Enter";
  const letter = /^[a-z]$/i.test(key) ? key : /^[^ -~]$/u.test(key) && /^(Key|Digit).$/.test(code) ? code.slice(-1) : null;
  return letter === null ? key : shiftKey ? letter.toUpperCase() : letter.toLowerCase();
}

/**
 * @param {import("./desk.js").Desk} desk
 * @param {() => void} openPicker
 */
export function setUpKeys(desk, openPicker) {
  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} whether the key was taken
   */
  function press(event) {
    const [key, { sheet }] = [keyName(event), desk];
    const [button, label] = [BUTTONS.get(key), desk.labels.withKey(key)];
    // With Shift, a digit's key gives some other sign.
    const labelForAll = event.shiftKey && desk.labels.withKey(event.code.startsWith("Digit") ? event.code.slice(-1) : key.toLowerCase());
    const isOnControl = event.target instanceof HTMLButtonElement;
    const isMove = /^(Arrow|Home$|End$)/.test(key);
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (isShortcut && !["undo", "redo"].includes(button ?? "") && !(isMove && event.shiftKey)) return false;
    if (isOnControl && (event.key === "Enter" || key === " ")) return false;
    if (button) {
      if (!(event.repeat && ONCE.includes(button))) part(button).click();
      return true;
    }
    if (!sheet || desk.isTurning) return false;
    if (key === "Tab") {
      // Past the last entity, Tab goes on to the page's buttons.
      let hasMoved = false;
      if (event.target === part("text")) sheet.act((editor) => (hasMoved = editor.step(!event.shiftKey)));
      // Before the first lies "Delete document", which must not be one slip away.
      const leavesBackwards = event.target === part("text") && event.shiftKey && !hasMoved;
      if (leavesBackwards) part("open-help").focus();
      return hasMoved || leavesBackwards;
    }
    if (key === "Escape" && !sheet.editor.selection) {
      part(isOnControl ? "text" : "done").focus();
      return true;
    }
    if (key === "Escape") sheet.act((editor) => editor.release());
    else if (isMove) sheet.act(() => moveByKey(sheet, event));
    else if (label) sheet.act((editor) => editor.label(label.id));
    else if (labelForAll) sheet.people.labelAll(labelForAll.id);
    else if (key === "l" || key === " ") openPicker();
    else return false;
    if (!document.querySelector("dialog[open]")) part("text").focus();
    return true;
  }

  addEventListener("keydown", (event) => {
    if (!event.isComposing && !document.querySelector("dialog[open]") && press(event)) event.preventDefault();
  });
}
