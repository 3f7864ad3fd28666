// Tags the text that is pasted into the page.

import { ask } from "../common/api.js";
import { counted, find, onSubmit, part, reporting, write } from "../common/dom.js";
import { TextView, colourClass } from "../common/text-view.js";

/** @typedef {{start: number, end: number, label: string, path: string[], score: number}} Entity */

/** @type {string[]} */
let topLabels = [];

async function describeModel() {
  /** @type {{labels: Record<string, number>, tree: Record<string, string[]>}} */
  const { labels, tree } = await ask("GET", "/v1/model");
  const roles = new Set(Object.entries(tree).flatMap(([parent, children]) => children.filter((child) => child !== parent)));
  topLabels = [...new Set([...Object.keys(tree), ...Object.keys(labels)])].filter((label) => !roles.has(label));
  write("model", `Finds ${topLabels.slice(0, 8).join(", ")}${topLabels.length > 8 ? " …" : ""}`);
}

async function tag() {
  /** @type {{text: string, entities: Entity[]}} */
  const answer = await ask("POST", "/v1/tag", { text: find("input", HTMLTextAreaElement).value });
  const marks = answer.entities.map(({ start, end, label, path, score }) => {
    return { start, end, label: `${label} ${Math.round(100 * score)}%`, className: colourClass(Math.max(0, topLabels.indexOf(path[0]))) };
  });
  new TextView(part("text"), answer.text).show(marks);
  write("summary", counted(marks.length, "entity", "entities"));
  write("answer", JSON.stringify(answer, null, 2));
  part("result").hidden = false;
}

onSubmit("form", () => reporting("problem", tag));
part("input").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) find("form", HTMLFormElement).requestSubmit();
});
reporting("problem", describeModel);
