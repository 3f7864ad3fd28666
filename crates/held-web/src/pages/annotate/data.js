// Adding documents, and downloading the data and the model.

import { ask, send } from "../common/api.js";
import { counted, element, find, onSubmit, part, reporting, write } from "../common/dom.js";

/** The server's limit. It is checked here too, since browsers hide an answer that comes before the upload has ended. */
const MAX_FILE_BYTES = 128 << 20;

/** @param {import("./desk.js").Desk} desk */
export function setUpAdding(desk) {
  const [dialog, pasted, files] = [find("adder", HTMLDialogElement), find("pasted", HTMLTextAreaElement), find("files", HTMLInputElement)];

  async function add() {
    write("added", "");
    const sources = [...(files.files ?? [])];
    if (pasted.value.trim()) sources.unshift(new File([pasted.value], "pasted.txt"));
    if (!sources.length) throw new Error("Paste a text or choose a file first.");
    const large = sources.find(({ size }) => size > MAX_FILE_BYTES);
    if (large) throw new Error(`The file ${large.name} is larger than 128 MB. Give it to held annotate on the command line.`);
    const apart = sources.find(({ name }) => /\.(ann|toml|held)$/i.test(name));
    if (apart) throw new Error(`The file ${apart.name} cannot be added here. Put brat files into one zip file; give held annotate a label tree with --labels, and a model with --init.`);
    /** @type {string[]} */
    const notes = [];
    let total = 0;
    files.value = "";
    for (const [index, source] of sources.entries()) {
      const query = new URLSearchParams({ name: source.name, lines: `${find("by-lines", HTMLInputElement).checked}` });
      const { added, warnings } = await ask("POST", `/page/documents?${query}`, source).catch((error) => {
        const later = sources.length - index - 1;
        const advice = / --\w/.test(error.message) ? "\nFor such an option, give the file to held annotate on the command line." : "";
        throw new Error(`Not added: ${error.message}${advice}${later ? `\nThe ${counted(later, "later file was", "later files were")} not tried.` : ""}`);
      });
      total += added;
      notes.push(...warnings);
      write("added", [`Added ${counted(total, "document")}.`, ...notes].join("\n"));
    }
    pasted.value = "";
    await desk.refresh();
    if (total && !notes.length) dialog.close();
  }

  onSubmit("adder-form", async () => {
    find("add", HTMLButtonElement).disabled = true;
    await reporting("adder-problem", add);
    find("add", HTMLButtonElement).disabled = false;
  });
  part("open-adder").onclick = part("add-first").onclick = () => {
    for (const id of ["added", "adder-problem"]) write(id, "");
    dialog.showModal();
  };
}

/** @param {import("./desk.js").Desk} desk */
export function setUpDownloads(desk) {
  /** @param {string} file */
  async function download(file) {
    await desk.sheet?.saver.settle();
    // A plain link could not carry the token.
    const href = URL.createObjectURL(await (await send("GET", `/page/download/${file}`)).blob());
    element("a", { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  for (const button of part("downloads").querySelectorAll("button")) {
    const { file } = button.dataset;
    if (file) button.onclick = () => reporting("download-problem", () => download(file));
  }
  part("open-downloads").onclick = () => {
    write("download-problem", "");
    find("downloads", HTMLDialogElement).showModal();
  };
}
