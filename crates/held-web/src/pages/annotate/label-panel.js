// The label tree beside the document, and the dialog that adds and changes labels.

import { Refusal, ask, send } from "../common/api.js";
import { element, find, onSubmit, part, reporting, write } from "../common/dom.js";
import { pathName } from "./labels.js";

/** @typedef {import("./labels.js").Label} Label */

/**
 * @param {import("./desk.js").Desk} desk
 * @param {(label: number, isForAll: boolean) => void} give labels the selection
 */
export function setUpLabelPanel(desk, give) {
  const [dialog, name, parent] = [find("label-editor", HTMLDialogElement), find("label-name", HTMLInputElement), find("label-parent", HTMLSelectElement)];
  const meaning = find("label-meaning", HTMLSelectElement);
  const listsItself = find("label-lists-itself", HTMLInputElement);
  /** @type {Label | undefined} */
  let edited;

  /** @param {Label} [label] */
  function edit(label) {
    edited = label;
    const parents = desk.labels.all.filter(({ path }) => !path.some(({ id }) => id === label?.id));
    parent.replaceChildren(new Option("Nothing: it is a top label", ""), ...parents.map((one) => new Option(pathName(one), `${one.id}`)));
    [name.value, parent.value] = [label?.name ?? "", `${label?.parent ?? ""}`];
    write("label-title", label ? "Change the label everywhere" : "Add a label");
    write("label-problem", "");
    part("remove-label").hidden = !label;
    listsItself.checked = label?.lists_itself ?? false;
    part("label-own-class").hidden = !label || !desk.labels.children(label.id).length;
    askForMeaning(false);
    dialog.showModal();
  }

  /**
   * A label's first role changes what its entities mean, which only the person can decide.
   * @param {boolean} isAsked
   */
  function askForMeaning(isAsked) {
    part("label-question").hidden = !isAsked;
    meaning.required = isAsked;
    meaning.value = "";
    write("label-above", desk.labels.get(Number(parent.value))?.name ?? "");
  }

  /** Only what was changed here is sent, so that what another tab has changed meanwhile stays. */
  async function save() {
    /** @type {(value: unknown, old: unknown) => unknown} */
    const changed = (value, old) => (value === old ? undefined : value);
    try {
      await ask("POST", "/page/labels", {
        id: edited?.id,
        name: changed(name.value.trim(), edited?.name),
        parent: changed(parent.value ? Number(parent.value) : null, edited?.parent),
        lists_itself: changed(listsItself.checked, edited?.lists_itself),
        parent_lists_itself: meaning.value ? meaning.value === "own" : undefined,
      });
    } catch (error) {
      if (error instanceof Refusal && error.status === 409) askForMeaning(true);
      throw error;
    }
  }

  /** @param {() => Promise<unknown>} request */
  const change = (request) =>
    reporting("label-problem", async () => {
      await desk.sheet?.saver.settle();
      await request();
      await desk.refresh();
      dialog.close();
    });

  /**
   * @param {Label} label
   * @returns {HTMLElement}
   */
  function item(label) {
    const choose = element("button", { className: "label quiet", onclick: (event) => give(label.id, event.shiftKey) });
    choose.append(element("span", { className: "swatch" }), element("bdi", {}, label.name));
    if (label.key) choose.append(element("kbd", {}, label.key.toUpperCase()));
    const pencil = element("button", { className: "edit quiet for-owner", ariaLabel: `Edit ${label.name}`, onclick: () => edit(label) }, "Edit");
    const children = desk.labels.children(label.id).map(item);
    return element("li", { className: label.colour }, element("div", {}, choose, pencil), ...(children.length ? [element("ul", {}, ...children)] : []));
  }

  desk.onLabels = () => {
    part("labels").replaceChildren(...desk.labels.children(null).map(item));
    part("no-labels").hidden = desk.labels.all.length > 0;
  };
  part("add-label").onclick = () => edit();
  part("remove-label").onclick = () => change(() => send("DELETE", `/page/labels/${edited?.id}`));
  parent.onchange = () => askForMeaning(false);
  onSubmit("label-form", () => change(save));
}
