// Connects the page's parts.

import { send } from "../common/api.js";
import { find, part, reporting } from "../common/dom.js";
import { setUpAdding, setUpDownloads } from "./data.js";
import { Desk } from "./desk.js";
import { setUpFinder } from "./finder.js";
import { setUpKeys } from "./keys.js";
import { setUpLabelPanel } from "./label-panel.js";
import { setUpPicker } from "./picker.js";
import { setUpReview } from "./review.js";
import { onSelecting, selectByMouse, spanOf } from "./selecting.js";
import { setUpSettling } from "./settling.js";
import { setUpSlips } from "./slips.js";
import { setUpTeam } from "./team.js";

const STATUS_MILLISECONDS = 2000;

const desk = new Desk();

/**
 * @param {(editor: import("./editor.js").Editor) => unknown} action
 * @param {boolean} scrolls
 */
function edit(action, scrolls = true) {
  if (!desk.isTurning) desk.sheet?.act(action, scrolls);
  part("text").focus();
}

/**
 * @param {number} label
 * @param {boolean} isForAll whether the other mentions of the group get it too
 */
function give(label, isForAll = false) {
  if (isForAll && !desk.isTurning) desk.sheet?.people.labelAll(label).then(() => part("text").focus());
  else edit((editor) => editor.label(label));
}

const actions = {
  accept: () => edit((editor) => editor.accept()),
  "accept-all": () => edit((editor) => editor.acceptAll()),
  remove: () => edit((editor) => editor.remove()),
  "remove-all": () => desk.isTurning || desk.sheet?.people.removeAll(),
  undo: () => desk.undo().then(() => part("text").focus()),
  redo: () => edit((editor) => editor.redo()),
  reopen: () => edit(() => desk.sheet?.save("unseen")),
  done: () => desk.finish("done"),
  "accept-and-finish": () => desk.finish("done", true),
  skip: () => desk.finish("skipped"),
  back: () => desk.back(),
  "take-saved": () => desk.reload(),
  "keep-mine": () => reporting("problem", () => desk.sheet?.overwrite().then(() => part("text").focus())),
  train: () => reporting("problem", () => send("POST", "/page/train").then(() => desk.refresh())),
  "open-conflict": () => desk.openConflict(),
  "open-rival": () => desk.sheet?.rival && desk.open(desk.sheet.rival.id),
  settle: () => desk.settle(),
  delete: () => desk.deleteDocument(),
  "start-pass": () => desk.setPassing(true),
  "leave-pass": () => desk.setPassing(false),
  "end-pass": () => desk.endPass(),
  "open-team": setUpTeam(desk),
  "open-settling": setUpSettling(desk),
  "open-slips": setUpSlips(desk),
  "open-review": setUpReview(desk),
  "open-finder": setUpFinder(desk),
  "see-all": () => part("open-finder").click(),
  "open-help": () => find("help", HTMLDialogElement).showModal(),
};
for (const [id, action] of Object.entries(actions)) {
  // The second half of a double click would meet a warning, a suggestion or a document that nobody has read.
  part(id).addEventListener("click", (event) => (event.detail < 2 || !["done", "skip", "accept", "remove"].includes(id)) && action());
}

setUpLabelPanel(desk, give);
setUpAdding(desk);
setUpDownloads(desk);
setUpKeys(desk, setUpPicker(desk, give));

onSelecting(part("text"), (down, up) => {
  const { sheet } = desk;
  edit(() => {
    if (sheet) selectByMouse(sheet, down, up);
    if (!up.shiftKey) sheet?.point();
  }, false);
});
part("text").addEventListener("contextmenu", (event) => {
  const mark = desk.sheet?.view.markAt(event.target);
  if (!mark) return;
  event.preventDefault();
  edit((editor) => {
    editor.selection = spanOf(mark, editor);
    editor.remove();
  }, false);
});
addEventListener("copy", (event) => {
  const selection = desk.sheet?.editor.selection;
  if (!selection || document.activeElement !== part("text") || !getSelection()?.isCollapsed) return;
  event.clipboardData?.setData("text/plain", desk.sheet?.view.slice(selection) ?? "");
  event.preventDefault();
});

for (const dialog of document.querySelectorAll("dialog")) {
  for (const button of dialog.querySelectorAll("[data-close]")) button.addEventListener("click", () => dialog.close());
  // Otherwise Enter, meant for the document, would open the dialog again.
  dialog.addEventListener("close", () => part("text").focus());
}
addEventListener("hashchange", () => desk.followAddress());
addEventListener("beforeunload", (event) => {
  if (desk.sheet?.saver.unsaved) event.preventDefault();
});

find("back", HTMLButtonElement).disabled = true;
await desk.start();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, STATUS_MILLISECONDS));
  await desk.refresh();
}
