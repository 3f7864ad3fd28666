// The label tree beside the document, and the dialog that adds and changes labels.

import { ask, send } from "../common/api.js";
import { element, find, onSubmit, part, reporting, write } from "../common/dom.js";
import { pathName } from "./labels.js";

/** @typedef {import("./labels.js").Label} Label */

/**
 * @param {import("./desk.js").Desk} desk
 * @param {(label: number) => void} give labels the selection
 */
export function setUpLabelPanel(desk, give) {
  const [dialog, name, parent] = [find("label-editor", HTMLDialogElement), find("label-name", HTMLInputElement), find("label-parent", HTMLSelectElement)];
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
    dialog.showModal();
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
    const choose = element("button", { className: "label quiet", onclick: () => give(label.id) });
    choose.append(element("span", { className: "swatch" }), element("bdi", {}, label.name));
    if (label.key) choose.append(element("kbd", {}, label.key.toUpperCase()));
    const pencil = element("button", { className: "edit quiet", ariaLabel: `Edit ${label.name}`, onclick: () => edit(label) }, "Edit");
    const children = desk.labels.children(label.id).map(item);
    return element("li", { className: label.colour }, element("div", {}, choose, pencil), ...(children.length ? [element("ul", {}, ...children)] : []));
  }

  desk.onLabels = () => {
    part("labels").replaceChildren(...desk.labels.children(null).map(item));
    part("no-labels").hidden = desk.labels.all.length > 0;
  };
  part("add-label").onclick = () => edit();
  part("remove-label").onclick = () => change(() => send("DELETE", `/page/labels/${edited?.id}`));
  onSubmit("label-form", () => change(() => ask("POST", "/page/labels", { id: edited?.id, name: name.value.trim(), parent: parent.value ? Number(parent.value) : null })));
}
