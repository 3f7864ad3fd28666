// The open document's groups: who is mentioned, and in which role.

import { ask } from "../common/api.js";
import { part } from "../common/dom.js";
import { PeoplePanel } from "./people-panel.js";

/**
 * @typedef {import("./editor.js").Span} Span
 * @typedef {import("./sheet.js").Sheet} Sheet
 * @typedef {import("./people-panel.js").Row} Row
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
  #panel = new PeoplePanel({
    choose: (mentions) => this.#chooseNext(mentions),
    relabel: (mentions, label) => this.sheet.act(() => this.relabel(mentions, label), false),
    regroup: (mentions) => this.#joinOrPart(mentions),
  });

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
  }

  /**
   * Joins the `mentions` to the chosen entity's group. If that is theirs, it parts those that are spelt as the chosen one is.
   * @param {Span[]} mentions
   */
  #joinOrPart(mentions) {
    const { editor, view } = this.sheet;
    const { chosen } = editor;
    const [name, own] = this.#groupOf(chosen) ?? [];
    if (!chosen || !name || !own) return;
    if (own !== mentions) return this.#regroup([...own, ...mentions], () => name);
    const alike = own.filter((span) => view.slice(span) === view.slice(chosen));
    const leaving = alike.length < own.length ? alike : [chosen];
    const unused = `${Math.max(...[...this.#groups.keys()].map((one) => (/^\d{1,9}$/.test(one) ? Number(one) : 0))) + 1}`;
    this.#regroup(own, (span) => (leaving.includes(span) ? unused : name));
  }

  /** @param {Span[]} mentions */
  #chooseNext(mentions) {
    const place = mentions.findIndex((span) => span === this.sheet.editor.chosen);
    const next = mentions[(place + 1) % mentions.length];
    this.sheet.act((editor) => (editor.selection = editor.everything.includes(next) ? next : null));
  }

  /** @returns {Row[]} */
  #rows() {
    const { editor, view } = this.sheet;
    const [labels, marked, { chosen }] = [editor.labels(), new Set(editor.spans), editor];
    const own = this.#groupOf(chosen)?.[1];
    const regrouping = (/** @type {Span[]} */ mentions) => {
      if (!chosen || !own || !marked.has(chosen) || !labels.areKin(chosen.label, mentions[0].label)) return null;
      if (mentions === own) return own.length > 1 ? "Part" : null;
      return mentions.some((span) => marked.has(span)) ? "Join" : null;
    };
    return [...this.#groups.values()].map((mentions) => {
      const fullest = mentions.reduce((best, span) => (span.end - span.start > best.end - best.start ? span : best));
      const roles = new Set(mentions.map((span) => labels.get(span.label)?.name));
      const look = {
        name: view.slice(fullest),
        summary: `${[...roles].join(", ")} ×${mentions.length}`,
        colour: labels.get(fullest.label)?.colour ?? "",
        isCurrent: mentions === own,
        otherRoles: this.otherRoles(mentions).map(({ id, name }) => ({ id, name })),
        regrouping: regrouping(mentions),
      };
      return { mentions, look };
    });
  }

  #draw() {
    if (People.#current !== this) return;
    part("people-card").hidden = !this.#groups.size;
    this.#panel.show(this.#rows());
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
