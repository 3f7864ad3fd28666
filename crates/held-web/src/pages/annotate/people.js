// The open document's groups: who is mentioned, and in which role.

import { ask } from "../common/api.js";
import { element, part } from "../common/dom.js";

/**
 * @typedef {import("./editor.js").Span} Span
 * @typedef {import("./sheet.js").Sheet} Sheet
 * @typedef {[name: string, mentions: Span[]]} Group
 */

/** More would not fit into a row of the panel. */
const MOST_OTHER_ROLES = 2;

export class People {
  /** @type {Map<string, Span[]>} The mentions of each group, suggestions among them. */
  #groups = new Map();
  /** @type {Span[]} The spans that were grouped last. */
  #asked = [];
  #answer = Promise.resolve();
  /** @type {People | null} A late answer must not draw over the next document's panel. */
  static #current = null;

  /** @param {Sheet} sheet */
  constructor(sheet) {
    this.sheet = sheet;
    People.#current = this;
  }

  /** Follows the editor. The server groups the spans, so that the page shows what every command will see. */
  update() {
    const spans = this.sheet.editor.everything;
    if (spans.length === this.#asked.length && spans.every((span, at) => span === this.#asked[at])) return this.#draw();
    this.#asked = spans;
    const take = (/** @type {string[]} */ names) => {
      if (this.#asked !== spans) return;
      this.#groups = new Map(names.map((name) => [name, []]));
      names.forEach((name, at) => this.#groups.get(name)?.push(spans[at]));
      this.#draw();
    };
    // Saving reports the failure. Until the next change, the panel is empty.
    this.#answer = ask("POST", `/page/documents/${this.sheet.id}/groups`, spans).then(take, () => take([]));
  }

  /** @param {Span | null} span */
  #groupOf(span) {
    return [...this.#groups].find(([, mentions]) => span && mentions.includes(span));
  }

  /**
   * Gives a label to the selection and to all other mentions of its group.
   * @param {number} label
   */
  async labelAll(label) {
    const { sheet } = this;
    const { editor } = sheet;
    if (!editor.chosen) sheet.act(() => editor.label(label));
    await this.#withMentions((mentions) => this.relabel(mentions, label));
  }

  /**
   * @param {Span[]} mentions
   * @param {number} label
   */
  relabel(mentions, label) {
    this.sheet.editor.change(mentions, ({ start, end, keys }) => ({ start, end, label, keys }));
  }

  /**
   * The roles that a group's row offers: those that not all of its `mentions` have, if they are few.
   * @param {Span[]} mentions
   */
  otherRoles(mentions) {
    const labels = this.sheet.editor.labels();
    const others = labels.all.filter(({ id, parent }) => parent && labels.areKin(id, mentions[0].label) && mentions.some(({ label }) => label !== id));
    return others.length > MOST_OTHER_ROLES ? [] : others;
  }

  /** Removes the chosen entity and all other mentions of its group. */
  removeAll() {
    const { editor } = this.sheet;
    const chosen = editor.chosen;
    if (!chosen) return this.sheet.warn("Choose an entity first, with Tab or a click.");
    return this.#withMentions((mentions) => {
      editor.selection = chosen;
      editor.remove(mentions);
    });
  }

  /** @param {(mentions: Span[]) => void} action */
  async #withMentions(action) {
    const { sheet } = this;
    const chosen = sheet.editor.chosen;
    await this.#answer;
    if (!chosen || People.#current !== this) return;
    const mentions = this.#groupOf(chosen)?.[1];
    if (!mentions) return sheet.warn("Its other mentions are not known just now. Try again.");
    sheet.act(() => action(mentions));
  }

  /**
   * @param {Span[]} mentions suggestions among them stay as they are
   * @param {(span: Span) => string} groupOf
   */
  #regroup(mentions, groupOf) {
    this.sheet.act((editor) => {
      editor.change(mentions.filter((span) => editor.spans.includes(span)), (span) => withGroup(span, groupOf(span)));
    });
    part("text").focus();
  }

  /**
   * Joins the `mentions` to the chosen entity's group. If that is theirs, it parts those that are spelt as the chosen one is.
   * @param {Span[]} mentions
   * @param {Group | undefined} chosenGroup
   */
  #action(mentions, chosenGroup) {
    const { editor, view } = this.sheet;
    const [chosen, labels] = [editor.chosen, editor.labels()];
    const [name, own] = chosenGroup ?? [];
    if (!chosen || !name || !own || !editor.spans.includes(chosen) || !labels.areKin(chosen.label, mentions[0].label)) return [];
    const button = (/** @type {string} */ text, /** @type {() => void} */ onclick) => [element("button", { className: "quiet", onclick }, text)];
    if (own !== mentions) {
      return mentions.some((span) => editor.spans.includes(span)) ? button("Join", () => this.#regroup([...own, ...mentions], () => name)) : [];
    }
    const alike = own.filter((span) => view.slice(span) === view.slice(chosen));
    const leaving = alike.length < own.length ? alike : [chosen];
    const unused = `${Math.max(...[...this.#groups.keys()].map((one) => (/^\d{1,9}$/.test(one) ? Number(one) : 0))) + 1}`;
    return own.length > 1 ? button("Part", () => this.#regroup(own, (span) => (leaving.includes(span) ? unused : name))) : [];
  }

  /**
   * @param {Span[]} mentions
   * @param {Group | undefined} chosenGroup
   */
  #row(mentions, chosenGroup) {
    const { editor, view } = this.sheet;
    const labels = editor.labels();
    const fullest = mentions.reduce((best, span) => (span.end - span.start > best.end - best.start ? span : best));
    const roles = new Set(mentions.map((span) => labels.get(span.label)?.name));
    const place = mentions.findIndex((span) => span === editor.chosen);
    const onclick = () => {
      this.sheet.act(() => (editor.selection = editor.everything.find((span) => span === mentions[(place + 1) % mentions.length]) ?? null));
      part("text").focus();
    };
    const summary = element("span", { className: "faint" }, `${[...roles].join(", ")} ×${mentions.length}`);
    const name = element("button", { className: "person quiet", onclick }, element("bdi", {}, view.slice(fullest)), summary);
    const className = `${labels.get(fullest.label)?.colour ?? ""}${place < 0 ? "" : " current"}`;
    const roleButton = (/** @type {import("./labels.js").Label} */ { id, name }) => {
      const onclick = (/** @type {MouseEvent} */ { detail }) => {
        if (detail < 2) this.sheet.act(() => this.relabel(mentions, id), false);
        part("text").focus();
      };
      return element("button", { className: "role quiet", tabIndex: -1, title: `Make all mentions ${name}`, onclick }, "→ ", element("bdi", {}, name));
    };
    return element("li", { className }, name, ...this.otherRoles(mentions).map(roleButton), ...this.#action(mentions, chosenGroup));
  }

  #draw() {
    if (People.#current !== this) return;
    part("people-card").hidden = !this.#groups.size;
    const chosenGroup = this.#groupOf(this.sheet.editor.chosen);
    showRows(part("people"), [...this.#groups.values()].map((mentions) => this.#row(mentions, chosenGroup)));
    const current = part("people").querySelector("li.current");
    if (current instanceof HTMLElement) part("people").scrollTop = current.offsetTop - part("people").clientHeight / 2;
  }
}

/**
 * A row that looks the same stays, with the new row's actions. Laying out hundreds anew would delay every key.
 * @param {HTMLElement} list
 * @param {HTMLElement[]} rows
 */
function showRows(list, rows) {
  const shown = new Map([...list.children].map((row) => [row.outerHTML, row]));
  const wanted = rows.map((row) => {
    const html = row.outerHTML;
    const same = shown.get(html);
    shown.delete(html);
    const buttons = row.querySelectorAll("button");
    same?.querySelectorAll("button").forEach((button, at) => (button.onclick = buttons[at].onclick));
    return same ?? row;
  });
  const staying = new Set(wanted);
  for (const row of [...list.children]) if (!staying.has(row)) row.remove();
  let next = list.firstElementChild;
  for (const row of wanted) {
    if (row === next) next = next.nextElementSibling;
    else list.insertBefore(row, next);
  }
}

/**
 * The keys stay text, since parsing them would round their numbers. Of two keys with one name, the last counts.
 * @param {Span} span
 * @param {string} group
 */
function withGroup(span, group) {
  const others = (span.keys ?? "{}").trim().slice(1, -1).replace(/(^|,)"group":"[^"\\]*"$/, "");
  return { ...span, keys: `{${others}${others.trim() ? "," : ""}"group":${JSON.stringify(group)}}` };
}
