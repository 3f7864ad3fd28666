// @ts-check
"use strict";

/** @param {number} fraction */
const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;

/**
 * Marks the highest threshold that reaches a recall.
 * @param {HTMLElement} figure
 * @param {number} wanted from 0 to 1
 */
function markThreshold(figure, wanted) {
  /** @type {[threshold: number, precision: number, recall: number][]} */
  const points = JSON.parse(figure.dataset.points ?? "[]");
  const reached = points.find((point) => point[2] >= wanted - 1e-9);
  const [dot, output, last] = [figure.querySelector("circle"), figure.querySelector("output"), points.at(-1)];
  if (!dot || !output || !last) return;
  const [threshold, precision, recall] = reached ?? last;
  dot.setAttribute("cx", String(100 * recall));
  dot.setAttribute("cy", String(100 - 100 * precision));
  dot.setAttribute("visibility", reached ? "visible" : "hidden");
  output.textContent = reached
    ? `--min-score ${threshold}\nprecision ${percent(precision)}`
    : `not reached:\nrecall is at most ${percent(recall)}`;
}

/** @param {HTMLFormElement} form */
function filterErrors(form) {
  const choice = new FormData(form);
  const [kind, label] = [choice.get("kind"), choice.get("label")];
  let shown = 0;
  for (const item of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("#errors li"))) {
    const hasLabel = !label || [...item.querySelectorAll("mark")].some((mark) => mark.dataset.name === label);
    item.hidden = !hasLabel || (kind !== "" && item.dataset.kind !== kind);
    shown += item.hidden ? 0 : 1;
  }
  document.querySelector("#shown")?.replaceChildren(`${shown} shown.`);
}

const recallInput = document.querySelector("#recall");
if (recallInput instanceof HTMLInputElement) {
  const update = () =>
    document.querySelectorAll("figure").forEach((figure) => markThreshold(figure, Number(recallInput.value) / 100));
  recallInput.addEventListener("input", update);
  update();
}
const filter = document.querySelector("#filter");
if (filter instanceof HTMLFormElement) {
  filter.addEventListener("change", () => filterErrors(filter));
  filterErrors(filter);
}
