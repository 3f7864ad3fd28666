// A screen lies over the desk, and has keys of its own.

import { find, part, reporting } from "../common/dom.js";
import { keyName } from "./keys.js";

export class Screen {
  #queue = Promise.resolve();

  /**
   * A button with `data-key` is pressed by that key. Enter and Space belong to a button that has the focus.
   * @param {string} id that of its dialog, whose parts are `ID-problem` and `ID-body`
   * @param {(key: string, event: KeyboardEvent) => boolean} press takes any other key, if it wants to
   */
  constructor(id, press = () => false) {
    this.id = id;
    this.dialog = find(id, HTMLDialogElement);
    this.dialog.addEventListener("keydown", (event) => {
      const { target, ctrlKey, metaKey, altKey, shiftKey } = event;
      const key = keyName(event);
      const isTyping = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
      const isShortcut = (ctrlKey || metaKey || altKey) && !(shiftKey && key.startsWith("Arrow"));
      if (isTyping || isShortcut || (target instanceof HTMLButtonElement && (key === "Enter" || key === " "))) return;
      const button = [...this.dialog.querySelectorAll("button")].find(({ dataset }) => dataset.key === key);
      // Holding a key down must not decide what nobody has read.
      if (button && !event.repeat) button.click();
      if (button || press(key, event)) event.preventDefault();
    });
  }

  /** @param {() => unknown} fill */
  open(fill) {
    this.dialog.showModal();
    return this.run(fill);
  }

  /**
   * Runs `action` after those before it, and shows what goes wrong.
   * @param {() => unknown} action
   * @param {boolean} takesFocus
   */
  run(action, takesFocus = true) {
    if (takesFocus) part(`${this.id}-body`).focus();
    this.dialog.ariaBusy = "true";
    const turn = (this.#queue = this.#queue.then(() => reporting(`${this.id}-problem`, action)));
    return turn.then(() => {
      if (turn === this.#queue) this.dialog.ariaBusy = "false";
    });
  }
}
