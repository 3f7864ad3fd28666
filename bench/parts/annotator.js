// An annotator who knows the gold marks, and works the page's own editor until it has just those.

import { keyOf } from "../../crates/held-web/src/pages/annotate/editor.js";
import { Labels } from "../../crates/held-web/src/pages/annotate/labels.js";
import { Sheet } from "../../crates/held-web/src/pages/annotate/sheet.js";
import { coincide, cross, outerFirst, overlap } from "../../crates/held-web/src/pages/annotate/words.js";
import { ask } from "../../crates/held-web/src/pages/common/api.js";

/** @typedef {import("../../crates/held-web/src/pages/annotate/editor.js").Span} Span */

class Annotator {
  /** A click, a drag, and a key with or without Shift are one each. */
  actions = 0;

  /**
   * @param {Sheet} sheet
   * @param {Span[]} gold
   * @param {boolean} hasShortcuts those that release 0.1.0 lacks
   */
  constructor(sheet, gold, hasShortcuts) {
    this.sheet = sheet;
    this.editor = sheet.editor;
    this.gold = gold;
    this.hasShortcuts = hasShortcuts;
    if (!hasShortcuts) sheet.editor.repeatsOf = () => [];
  }

  /** @param {() => unknown} action */
  do(action) {
    if (++this.actions > 100_000) throw new Error("The annotator goes round in circles.");
    return action();
  }

  /** @param {Span} span */
  choose(span) {
    if (this.editor.chosen !== span) this.do(() => (this.editor.selection = span));
  }

  /** @type {(one: Span, other: Span) => boolean} */
  areKin = (one, other) => this.editor.labels().areKin(one.label, other.label);

  /** @type {(spans: Span[], others: Span[]) => Span[]} */
  static without(spans, others) {
    const keys = new Set(others.map(keyOf));
    return spans.filter((span) => !keys.has(keyOf(span)));
  }

  /**
   * The mentions that the panel shows in one group with `span`.
   * @param {Span} span
   */
  async mentionsOf(span) {
    const all = this.editor.everything;
    /** @type {string[]} */
    const groups = await ask("POST", `/page/documents/${this.sheet.id}/groups`, all);
    return all.filter((_, at) => groups[at] === groups[all.indexOf(span)]);
  }

  /** @param {Span} wanted */
  async mark(wanted) {
    const { editor, sheet } = this;
    const twin = editor.everything.find((span) => coincide(span, wanted) && this.areKin(span, wanted));
    const { chosen } = editor;
    if (twin) {
      const mentions = this.hasShortcuts ? await this.mentionsOf(twin) : [];
      const isForAll = this.hasShortcuts && !Annotator.without(mentions.map((span) => ({ ...span, label: wanted.label })), this.gold).length;
      const hasButton = isForAll && sheet.people.otherRoles(mentions).some(({ id }) => id === wanted.label);
      if (hasButton) return this.do(() => sheet.people.relabel(mentions, wanted.label));
      this.choose(twin);
      sheet.draw();
      await this.do(() => (isForAll ? sheet.people.labelAll(wanted.label) : editor.label(wanted.label)));
    } else if (chosen?.label === wanted.label && (chosen.start === wanted.start || chosen.end === wanted.end) && Annotator.without([chosen], this.gold).length) {
      this.do(() => editor.reshape(wanted));
    } else {
      this.do(() => (editor.selection = { start: wanted.start, end: wanted.end }));
      const lacking = () => Annotator.without(this.gold, editor.everything).length;
      const before = lacking();
      if (this.hasShortcuts) sheet.point();
      // The page's guess may be wrong, or displace a suggestion that is right.
      if (editor.chosen?.label !== wanted.label || lacking() >= before) this.do(() => editor.label(wanted.label));
    }
  }

  /** @param {Span} wrong */
  async remove(wrong) {
    const { editor, sheet } = this;
    const mentions = this.hasShortcuts ? await this.mentionsOf(wrong) : [];
    const isForAll = mentions.length > 2 && !mentions.some((span) => this.gold.some((one) => overlap(one, span)));
    // A right click chooses and removes.
    if (this.hasShortcuts && !isForAll) editor.selection = wrong;
    this.choose(wrong);
    if (isForAll) sheet.draw();
    await this.do(() => (isForAll ? sheet.people.removeAll() : editor.remove()));
  }

  /** Corrects what is wrong from the top down, and accepts the rest at once. */
  async correct() {
    const { editor, gold } = this;
    for (;;) {
      const [[wrong], missing] = [Annotator.without(editor.everything, gold), Annotator.without(gold, editor.everything)];
      const isNext = (/** @type {Span} */ span) => !wrong || span.end <= wrong.start || cross(span, wrong) || (overlap(span, wrong) && this.areKin(span, wrong));
      const wanted = missing.find(isNext);
      if (!wanted && !wrong) break;
      await (wanted ? this.mark(wanted) : this.remove(wrong));
    }
    if (editor.suggestions.length && !this.hasShortcuts) this.do(() => editor.acceptAll());
    this.do(() => editor.acceptAll());
  }

  /** Accepts what is right one by one, and leaves the rest open, for which Enter is pressed twice. */
  async pick() {
    const { editor, gold } = this;
    for (let wanted; ([wanted] = Annotator.without(gold, editor.spans)), wanted; ) {
      const key = keyOf(wanted);
      const suggested = editor.suggestions.find((span) => keyOf(span) === key);
      if (suggested) this.choose(suggested);
      await (suggested ? this.do(() => editor.accept()) : this.mark(wanted));
    }
    this.actions += editor.suggestions.length ? 2 : 1;
  }
}

/**
 * The actions for one document without the shortcuts and with them, each by the cheaper of two ways to work.
 * @param {number} id
 * @param {Span[]} marks
 */
export async function count(id, marks) {
  const paths = ["status", `documents/${id}`, `documents/${id}/suggestions`, `documents/${id}/hunches`];
  const [status, stored, suggested, hunches] = await Promise.all(paths.map((path) => ask("GET", `/page/${path}`)));
  const labels = new Labels(status.labels);
  /** @type {Span[]} No page can make marks that cross, or two of a kind on one span. */
  const gold = [];
  for (const one of marks.sort(outerFirst)) {
    if (!gold.some((other) => cross(one, other) || (coincide(one, other) && labels.areKin(one.label, other.label)))) gold.push(one);
  }
  /** @type {(hasShortcuts: boolean, way: "correct" | "pick") => Promise<number>} */
  async function actions(hasShortcuts, way) {
    const sheet = new Sheet(stored, () => labels, false);
    sheet.save = () => {};
    sheet.suggest(suggested);
    sheet.editor.hunches = hunches.map((/** @type {{span: Span}} */ { span }) => span);
    const annotator = new Annotator(sheet, gold, hasShortcuts);
    await annotator[way]();
    const { spans } = sheet.editor;
    if (spans.length !== gold.length || Annotator.without(gold, spans).length) throw new Error(`Document ${id} does not end with its gold marks.`);
    return annotator.actions;
  }
  const least = async (/** @type {boolean} */ hasShortcuts) => Math.min(await actions(hasShortcuts, "correct"), await actions(hasShortcuts, "pick"));
  return [gold.length, await least(false), await least(true)];
}
