// Adding documents, and downloading the data and the model.

import { ask, send } from "../common/api.js";
import { counted, find, onSubmit, part, reporting, saveAs, write } from "../common/dom.js";

/** The server's limit. It is checked here too, since browsers hide an answer that comes before the upload has ended. */
const MAX_FILE_BYTES = 128 << 20;

/** @param {string} message of a reader, which may name an option of the command line */
function adviceOn(message) {
  if (message.includes("--encoding")) return "\nChoose the encoding above, and press Add again.";
  if (message.includes("--names")) return "\nCorrect the columns above, and press Add again.";
  return / --\w/.test(message) ? "\nFor such an option, give the file to held annotate on the command line." : "";
}

/** @param {import("./desk.js").Desk} desk */
export function setUpAdding(desk) {
  const [dialog, pasted, files] = [find("adder", HTMLDialogElement), find("pasted", HTMLTextAreaElement), find("files", HTMLInputElement)];
  const encoding = find("encoding", HTMLSelectElement);
  const names = find("name-columns", HTMLInputElement);

  async function add() {
    write("added", "");
    const chosen = [...(files.files ?? [])];
    const large = chosen.find(({ size }) => size > MAX_FILE_BYTES);
    if (large) throw new Error(`The file ${large.name} is larger than 128 MB. Give it to held annotate on the command line.`);
    const brat = chosen.find(({ name }) => /\.ann$/i.test(name));
    if (brat) throw new Error(`The file ${brat.name} cannot be added alone. Put brat files into one zip file.`);
    const models = chosen.filter(({ name }) => /\.held$/i.test(name));
    const trees = chosen.filter(({ name }) => /\.toml$/i.test(name));
    /** @type {Blob[]} */
    const sources = [...trees, ...chosen.filter((file) => !trees.includes(file) && !models.includes(file))];
    if (pasted.value.trim()) sources.unshift(new Blob([pasted.value]));
    const notes = models.map(({ name }) => `The model ${name} is left out. To start from it, give it to held annotate with --init.`);
    if (!sources.length) throw new Error(notes[0] ?? "Paste a text or choose a file first.");
    let total = 0;
    for (const [index, source] of sources.entries()) {
      const query = new URLSearchParams({ lines: `${find("by-lines", HTMLInputElement).checked}` });
      if (source instanceof File) query.set("name", source.name);
      if (source instanceof File && encoding.value) query.set("encoding", encoding.value);
      if (source instanceof File && names.value) query.set("names", names.value);
      const { added, warnings } = await ask("POST", `/page/documents?${query}`, source).catch((error) => {
        const later = sources.length - index - 1;
        throw new Error(`Not added: ${error.message}${adviceOn(error.message)}${later ? `\nThe ${counted(later, "later file was", "later files were")} not tried.` : ""}`);
      });
      // After an error only the rest is tried again, as another encoding would garble what was added already.
      if (source instanceof File) unchoose(source);
      else pasted.value = "";
      total += added;
      notes.push(...warnings);
      write("added", [`Added ${counted(total, "document")}${trees.length ? " and the labels" : ""}.`, ...notes].join("\n"));
    }
    files.value = encoding.value = names.value = "";
    await desk.refresh();
    if (total && !notes.length) dialog.close();
  }

  /** @param {File} added */
  function unchoose(added) {
    const rest = new DataTransfer();
    for (const file of files.files ?? []) if (file.name !== added.name) rest.items.add(file);
    files.files = rest.files;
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
    saveAs(await (await send("GET", `/page/download/${file}`)).blob(), file);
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
