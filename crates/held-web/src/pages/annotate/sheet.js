// The open document on the page.

import { counted, find, part, sentenceOf, write } from "../common/dom.js";
import { TextView } from "../common/text-view.js";
import { showRival } from "./conflicts.js";
import { Editor } from "./editor.js";
import { pathName } from "./labels.js";
import { showQuestion } from "./late-labels.js";
import { People } from "./people.js";
import { Saver } from "./saver.js";
import { highlight, scrollTo } from "./selecting.js";
import { Words } from "./words.js";

/**
 * @typedef {{id: number, name: string | null, text: string, tokens: [number, number][], held_out: boolean,
 *   is_double: boolean, is_overruled: boolean, late_labels: number[],
 *   work: import("./saver.js").Work & {revision: number}, rival: import("./conflicts.js").Rival | null}} StoredDocument
 */

const QUOTED_CHARACTERS = 60;

export class Sheet {
  /** Whether Enter was pressed once while suggestions were open. */
  isWarned = false;
  /** Whether nothing was selected or changed since it was shown. */
  isUntouched = true;
  shownAt = performance.now();

  /**
   * @param {StoredDocument} stored
   * @param {() => import("./labels.js").Labels} labels
   * @param {boolean} followsFinished whether it came up because another was finished, which Undo can take back
   */
  constructor({ id, name, text, tokens, held_out, is_double, is_overruled, late_labels, work, rival }, labels, followsFinished) {
    this.id = id;
    this.rival = rival;
    this.followsFinished = followsFinished;
    this.state = this.firstState = work.state;
    this.takesSuggestions = !held_out && !is_double;
    /** These labels came after it was finished. */
    this.lateLabels = late_labels;
    this.words = new Words(tokens);
    this.view = new TextView(part("text"), text);
    this.saver = new Saver(id, work.revision, () => this.#showSaving());
    this.editor = new Editor(work, labels, () => this.save(this.state), (extent) => this.#repeatsOf(extent));
    this.people = new People(this);
    write("name", `#${id} ${name ?? ""}`);
    part("held-out").hidden = !held_out;
    part("double").hidden = !is_double || is_overruled;
    part("overruled").hidden = !is_overruled;
    part("document").hidden = false;
    part("text").scrollTop = 0;
    this.#showSaving();
    this.draw();
  }

  /** @param {import("./saver.js").State} state */
  save(state) {
    this.state = state;
    this.saver.save({ state, spans: this.editor.spans, rejected: this.editor.rejected });
  }

  /** Saves this tab's entities over another's. That tab's Done stands, unless this one has changed the state too. */
  async overwrite() {
    const { state } = await this.saver.catchUp();
    this.act(() => this.save(this.state === this.firstState ? state : this.state));
  }

  /** @param {{span: import("./editor.js").Span, score: number}[]} suggested */
  suggest(suggested) {
    const { editor } = this;
    editor.suggest(suggested);
    this.draw();
    const [first] = editor.suggestions;
    if (editor.selection || !first) return;
    // A key must not accept what nobody can see.
    const [frame, box] = [part("text").getBoundingClientRect(), this.view.range(first).getBoundingClientRect()];
    if (frame.top <= box.top && box.bottom <= frame.bottom) editor.selection = first;
    this.draw();
  }

  /**
   * Does something to the document and shows the result, or why it cannot be done.
   * @param {(editor: Editor) => unknown} action
   * @param {boolean} scrolls whether the selection is brought into view, which must not happen under the mouse
   */
  act(action, scrolls = true) {
    this.isWarned = this.isUntouched = false;
    try {
      action(this.editor);
      this.draw();
      if (scrolls && this.editor.selection) scrollTo(part("text"), this.view.range(this.editor.selection));
    } catch (error) {
      this.warn(sentenceOf(error));
    }
  }

  /** @param {string} message */
  warn(message) {
    write("hint", message);
    part("hint").classList.add("urgent");
  }

  draw() {
    const { editor } = this;
    const [labels, suggested, { chosen, selection }] = [editor.labels(), new Set(editor.suggestions), editor];
    const marks = editor.everything.map((span) => {
      const [label, isSuggested] = [labels.get(span.label), suggested.has(span)];
      const className = `${label?.colour ?? ""}${isSuggested ? " suggested" : ""}${span === chosen ? " chosen" : ""}${this.#isAsked(span.label) ? "" : " muted"}`;
      return { start: span.start, end: span.end, label: (label?.name ?? "…") + (isSuggested ? "?" : ""), className, id: span.label };
    });
    this.view.show(marks);
    highlight(selection && !chosen ? this.view.range(selection) : null);

    showRival(this);
    showQuestion(this);
    this.people.update();
    write("state", this.state);
    write("tally", counted(editor.spans.length, "entity", "entities") + (suggested.size ? `, ${counted(suggested.size, "suggestion")}` : ""));
    write("hint", this.#hint());
    part("hint").classList.remove("urgent");
    part("reopen").hidden = this.state === "unseen";
    part("accept").hidden = !chosen || !suggested.has(chosen);
    part("remove").hidden = !chosen;
    part("accept-all").hidden = !suggested.size;
    find("undo", HTMLButtonElement).disabled = !editor.past.length && !this.followsFinished;
    find("redo", HTMLButtonElement).disabled = !editor.future.length;
  }

  /** Suggests the words that the mouse has selected. */
  point() {
    this.editor.point(this.lateLabels.length === 1 ? this.lateLabels[0] : undefined);
  }

  /** @param {number} label */
  #isAsked(label) {
    const labels = this.editor.labels();
    return !this.lateLabels.length || this.lateLabels.some((late) => labels.areKin(late, label));
  }

  /**
   * The other places of the same words, in any case but for their first letters.
   * @param {import("./words.js").Extent} extent
   */
  #repeatsOf({ start, end }) {
    const { all } = this.words;
    const own = all.filter((word) => start <= word.start && word.end <= end);
    if (own[0]?.start !== start || own.at(-1)?.end !== end) return [];
    const spell = (/** @type {import("./words.js").Extent} */ word) => this.view.slice(word).replace(/(?<=.)./gu, (letter) => letter.toLowerCase());
    const wanted = own.map(spell);
    const startsRepeat = (/** @type {number} */ at) => wanted.every((word, step) => all[at + step] && spell(all[at + step]) === word);
    return all.flatMap((word, at) => (word.start !== start && startsRepeat(at) ? [{ start: word.start, end: all[at + own.length - 1].end }] : []));
  }

  #hint() {
    const { selection, chosen, scores } = this.editor;
    if (!selection) return "Select words with the mouse or the arrow keys.";
    const end = Math.min(selection.end, selection.start + QUOTED_CHARACTERS);
    // U+2068 and U+2069 keep right-to-left words from reordering the sentence around them.
    const quoted = `“\u2068${this.view.slice({ start: selection.start, end })}${end < selection.end ? "…" : ""}\u2069”`;
    const label = chosen && this.editor.labels().get(chosen.label);
    if (!label) return `${quoted}: press a label’s key, click a label, or type one after L.`;
    const score = scores?.get(chosen);
    return `${quoted} ${this.editor.spans.includes(chosen) ? "is" : "may be"} ${pathName(label)}` + (score === undefined ? "." : ` (${Math.round(100 * score)}%).`);
  }

  #showSaving() {
    const { unsaved, trouble, isStuck } = this.saver;
    const failure = isStuck ? "Not saved" : `Not saved, trying again. ${trouble ? sentenceOf(trouble) : ""}`;
    write("saved", trouble ? failure : unsaved ? "Saving…" : "Saved");
    part("saved").classList.toggle("urgent", Boolean(trouble));
    part("conflict").hidden = !isStuck;
    part("keep-mine").hidden = trouble?.status !== 409;
    if (isStuck) write("conflict-reason", trouble?.status === 409 ? "This document was changed in another tab." : sentenceOf(trouble));
  }
}
