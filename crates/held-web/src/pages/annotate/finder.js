// Searching the documents.

import { ask } from "../common/api.js";
import { counted, element, find, onSubmit, part, reporting, write } from "../common/dom.js";
import { pathName } from "./labels.js";

/** @typedef {{id: number, name: string | null, state: string, standing: "open" | "disputed" | null, held_out: boolean, entities: number, excerpt: string[]}} Hit */

const TYPING_MILLISECONDS = 150;

/**
 * @param {import("./desk.js").Desk} desk
 * @returns {() => void} opens the finder
 */
export function setUpFinder(desk) {
  const [dialog, words] = [find("finder", HTMLDialogElement), find("finder-words", HTMLInputElement)];
  const [state, label] = [find("finder-state", HTMLSelectElement), find("finder-label", HTMLSelectElement)];
  /** @type {Hit[]} */
  let hits = [];
  let [searches, timer] = [0, 0];

  /** @param {Hit} hit */
  function open({ id }) {
    dialog.close();
    desk.open(id);
  }

  /** @param {Hit} hit */
  function item(hit) {
    const [before, match, after] = hit.excerpt;
    const badges = [hit.standing ? { open: "with a colleague", disputed: "in dispute" }[hit.standing] : hit.state, ...(hit.held_out ? ["test set"] : [])].map((text) => element("span", { className: "badge" }, text));
    const entities = element("span", { className: "faint" }, hit.entities ? counted(hit.entities, "entity", "entities") : "");
    const title = element("span", { className: "row" }, element("b", {}, `#${hit.id} ${hit.name ?? ""}`), ...badges, entities);
    const excerpt = element("span", { className: "faint", dir: "auto" }, before, element("mark", {}, match), after);
    return element("li", {}, element("button", { type: "button", onclick: () => open(hit) }, title, excerpt));
  }

  /** @param {Hit[]} kept the hits to go on from */
  function search(kept) {
    clearTimeout(timer);
    return reporting("finder-problem", async () => {
      const fields = { words: words.value.trim(), state: state.value, label: label.value, after: `${kept.at(-1)?.id ?? ""}` };
      const number = ++searches;
      const answer = await ask("GET", `/page/documents?${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`);
      if (number < searches) return;
      hits = [...kept, ...answer.hits];
      part("hits").replaceChildren(...hits.map(item));
      part("more-hits").hidden = !answer.has_more;
      write("hit-count", (answer.has_more ? "The first " : "") + counted(hits.length, "document"));
    });
  }

  words.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => search([]), TYPING_MILLISECONDS);
  };
  state.onchange = label.onchange = () => search([]);
  part("more-hits").onclick = () => search(hits);
  onSubmit("finder-form", async () => {
    await search([]);
    if (hits.length) open(hits[0]);
  });
  dialog.onkeydown = (event) => {
    if ((event.key !== "ArrowDown" && event.key !== "ArrowUp") || event.target instanceof HTMLSelectElement) return;
    event.preventDefault();
    /** @type {Element[]} */
    const stops = [words, ...part("hits").querySelectorAll("button")];
    const next = stops[stops.findIndex((stop) => stop === event.target) + (event.key === "ArrowDown" ? 1 : -1)];
    if (next instanceof HTMLElement) next.focus();
  };
  return () => {
    const chosen = label.value;
    label.replaceChildren(new Option("Any label", ""), ...desk.labels.all.map((one) => new Option(pathName(one), `${one.id}`, false, `${one.id}` === chosen)));
    dialog.showModal();
    words.select();
    search([]);
  };
}
