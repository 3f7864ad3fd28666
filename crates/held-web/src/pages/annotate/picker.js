// Choosing a label by typing its name.

import { ask } from "../common/api.js";
import { element, find, onSubmit, part, reporting } from "../common/dom.js";
import { pathName } from "./labels.js";

/**
 * @param {import("./desk.js").Desk} desk
 * @param {(label: number) => void} give labels the selection
 * @returns {() => void} opens the picker
 */
export function setUpPicker(desk, give) {
  const [dialog, input] = [find("picker", HTMLDialogElement), find("picker-words", HTMLInputElement)];
  /** @type {HTMLButtonElement[]} */
  let choices = [];
  let current = 0;

  /**
   * @param {() => void} action
   * @param {...(Node | string)} content
   */
  function choice(action, ...content) {
    const onclick = () => {
      dialog.close();
      action();
    };
    return element("button", { type: "button", tabIndex: -1, onclick }, ...content);
  }

  /** @param {string} name */
  async function create(name) {
    const { id } = await ask("POST", "/page/labels", { name, parent: null });
    await desk.refresh();
    give(id);
  }

  function list() {
    const typed = input.value.trim();
    const wanted = typed.toLowerCase();
    const rank = (/** @type {string} */ name) => [name === wanted, name.startsWith(wanted), name.includes(wanted), true].indexOf(true);
    const found = desk.labels.all.filter((label) => pathName(label).toLowerCase().includes(wanted));
    found.sort((a, b) => rank(a.name.toLowerCase()) - rank(b.name.toLowerCase()));
    choices = found.map((label) => choice(() => give(label.id), element("span", { className: `swatch ${label.colour}` }), " ", pathName(label)));
    if (typed && desk.status?.person.is_owner && !found.some(({ name }) => name.toLowerCase() === wanted)) {
      choices.push(choice(() => reporting("problem", () => create(typed)), "Make the new label ", element("b", {}, typed), " ", element("kbd", {}, "↓")));
    }
    part("picker-choices").replaceChildren(...choices.map((button) => element("li", {}, button)));
    // After a typo, Enter must not make a label.
    point(found.length ? 0 : null);
  }

  /** @param {number | null} index */
  function point(index) {
    current = index === null ? -1 : (index + choices.length) % choices.length;
    choices.forEach((button, at) => button.classList.toggle("current", at === current));
    choices[current]?.scrollIntoView({ block: "nearest" });
  }

  input.oninput = list;
  input.onkeydown = (event) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    point(event.key === "ArrowDown" ? current + 1 : Math.max(current, 0) - 1);
  };
  onSubmit("picker-form", () => choices[current]?.click());
  return () => {
    if (!desk.sheet?.editor.selection) return desk.sheet?.warn("Select some words first.");
    input.value = "";
    dialog.showModal();
    list();
  };
}
