// Draws the panel of people: one row for each group.

import { element, part } from "../common/dom.js";

/**
 * @typedef {import("./editor.js").Span[]} Mentions
 * @typedef {{name: string, summary: string, colour: string, isCurrent: boolean,
 *   otherRoles: {id: number, name: string}[], regrouping: string | null}} Look
 * @typedef {{mentions: Mentions, look: Look}} Row
 * @typedef {{choose: (mentions: Mentions) => void, regroup: (mentions: Mentions) => void,
 *   relabel: (mentions: Mentions, label: number) => void}} Actions
 * @typedef {{mentions: Mentions, item: HTMLElement}} Drawn
 */

export class PeoplePanel {
  /** @type {Map<string, Drawn>} By their looks. Drawing hundreds of rows anew would delay every key. */
  #drawn = new Map();

  /** @param {Actions} actions */
  constructor(actions) {
    this.actions = actions;
  }

  /** @param {Row[]} rows */
  show(rows) {
    const [list, earlier] = [part("people"), this.#drawn];
    this.#drawn = new Map();
    const items = rows.map(({ mentions, look }) => {
      const key = JSON.stringify([mentions[0].start, look]);
      const drawn = earlier.get(key) ?? this.#draw(mentions, look);
      earlier.delete(key);
      drawn.mentions = mentions;
      this.#drawn.set(key, drawn);
      return drawn.item;
    });
    arrange(list, items);
    const current = items[rows.findIndex(({ look }) => look.isCurrent)];
    if (current) list.scrollTop = current.offsetTop - list.clientHeight / 2;
  }

  /**
   * @param {Mentions} mentions
   * @param {Look} look
   * @returns {Drawn}
   */
  #draw(mentions, { name, summary, colour, isCurrent, otherRoles, regrouping }) {
    const { choose, relabel, regroup } = this.actions;
    const drawn = { mentions, item: element("li", { className: isCurrent ? `${colour} current` : colour }) };
    /** @type {(action: (mentions: Mentions, click: MouseEvent) => void) => (click: MouseEvent) => void} */
    const doing = (action) => (click) => {
      action(drawn.mentions, click);
      part("text").focus();
    };
    const texts = [element("bdi", {}, name), element("span", { className: "faint" }, summary)];
    drawn.item.append(element("button", { className: "person quiet", onclick: doing(choose) }, ...texts));
    for (const role of otherRoles) {
      // A double click's second half would land on the opposite role.
      const onclick = doing((mentions, { detail }) => detail < 2 && relabel(mentions, role.id));
      const properties = { className: "role quiet", tabIndex: -1, title: `Make all mentions ${role.name}`, onclick };
      drawn.item.append(element("button", properties, "→ ", element("bdi", {}, role.name)));
    }
    if (regrouping) drawn.item.append(element("button", { className: "quiet", onclick: doing(regroup) }, regrouping));
    return drawn;
  }
}

/**
 * Unlike `replaceChildren`, this leaves alone the items that are in their place, so they are not laid out again.
 * @param {HTMLElement} list
 * @param {Element[]} items
 */
function arrange(list, items) {
  const staying = new Set(items);
  for (const item of [...list.children]) if (!staying.has(item)) item.remove();
  let next = list.firstElementChild;
  for (const item of items) {
    if (item === next) next = next.nextElementSibling;
    else list.insertBefore(item, next);
  }
}
