// Which document is open, and what the page knows of the project.

import { ask, belongTo, send } from "../common/api.js";
import { counted, find, part, reporting, sentenceOf, write } from "../common/dom.js";
import { Labels } from "./labels.js";
import { namesOf, showPass } from "./late-labels.js";
import { Sheet } from "./sheet.js";
import { showStatus } from "./status.js";

/** @typedef {{id: number, state: import("./saver.js").State}} Finished */
/** @typedef {Pick<Sheet["editor"], "past" | "future"> & {revision: number}} History What Undo can do in a document that was left. */

/** Nobody reads a document in less, so an Enter that soon was meant for the one before. */
const READING_MILLISECONDS = 600;

export class Desk {
  /** @type {Sheet | null} */
  sheet = null;
  labels = new Labels([]);
  /** While one document gives way to another, keys must act on neither. */
  isTurning = false;
  onLabels = () => {};
  /** @type {import("./status.js").Status | null} */
  status = null;
  /** Whether the next document is that of the quick pass, and not of the queue. */
  #isPassing = false;
  /** @type {number[]} */
  #visited = [];
  /** @type {number[]} The documents that Back has left, to which Done and Skip return. */
  #ahead = [];
  /** @type {Map<number, History>} */
  #histories = new Map();
  /** The server gives each tab another document. */
  #tab = crypto.getRandomValues(new Uint32Array(1))[0];
  #shownLabels = "";
  #statusRequests = 0;
  #isCutOff = false;
  /** @type {Finished | null} The document that was just finished, as it was. */
  #finished = null;

  async start() {
    addEventListener("pagehide", () => send("POST", `/page/leave?tab=${this.#tab}`, undefined, { keepalive: true }).catch(() => {}));
    // Nothing is opened until it is known which project this is.
    while (!this.#shownLabels) {
      await this.refresh();
      if (this.#isCutOff) await new Promise((resolve) => setTimeout(resolve, 1000));
    }
    await this.followAddress();
    if (!this.sheet && !this.isTurning && !location.hash) await this.next();
  }

  async followAddress() {
    const id = Number(location.hash.slice(1));
    if (id > 0 && id !== this.sheet?.id) await this.open(id);
  }

  /** Fetches the project's status, and whatever has changed with it. */
  async refresh() {
    const [sheet, request] = [this.sheet, ++this.#statusRequests];
    /** @type {import("./status.js").Status} */
    let status;
    try {
      status = await ask("GET", `/page/status?tab=${this.#tab}${sheet ? `&document=${sheet.id}` : ""}`);
    } catch (error) {
      this.#isCutOff = true;
      return write("problem", sentenceOf(error));
    }
    belongTo(status.project);
    if (request < this.#statusRequests) return;
    if (this.#isCutOff) write("problem", "");
    this.#isCutOff = false;
    this.status = status;
    showStatus(status);
    if (JSON.stringify(status.labels) !== this.#shownLabels) {
      this.#shownLabels = JSON.stringify(status.labels);
      this.labels = new Labels(status.labels);
      this.onLabels();
      this.sheet?.editor.refreshSuggestions();
      this.sheet?.draw();
    }
    showPass(status.late, this.labels);
    if (sheet !== this.sheet || this.isTurning) return;
    if (!sheet) {
      // In a team, a seat may come free at a document that counts as done.
      const id = (status.counts.unseen || status.is_team) && !part("empty").hidden && (await this.#nextInQueue().catch(() => null));
      if (id && !this.sheet) await this.open(id);
    } else if (!sheet.saver.unsaved && (status.revision ?? 0) > sheet.saver.revision) {
      await this.reload();
      this.sheet?.warn("This document was changed in another tab. You now see that version.");
    } else if (status.model || status.has_advisers) {
      await this.#suggest(sheet);
    }
  }

  /**
   * @param {"done" | "skipped"} state
   * @param {boolean} acceptsAll
   */
  async finish(state, acceptsAll = false) {
    const sheet = this.sheet;
    if (!sheet || this.isTurning) return;
    if (state === "done" && sheet.followsFinished && sheet.isUntouched && performance.now() - sheet.shownAt < READING_MILLISECONDS) {
      return sheet.warn("This is the next document. Press Enter again once you have read it.");
    }
    if (acceptsAll) sheet.act((editor) => editor.acceptAll());
    const open = sheet.editor.suggestions.length;
    if (state === "done" && open && !sheet.isWarned) {
      sheet.isWarned = true;
      return sheet.warn(`${counted(open, "suggestion is", "suggestions are")} open. Accept with Shift+A, or press Enter again to leave out.`);
    }
    const finished = { id: sheet.id, state: sheet.state };
    // Skipping past a done document must not take it out of the training data.
    if (sheet.state !== "done") sheet.save(state);
    await this.next(finished, state === "done" ? sheet.lateLabels : []);
  }

  /**
   * @param {Finished | null} finished
   * @param {number[]} sought the late labels that were looked for in it
   */
  next(finished = null, sought = []) {
    return this.#turnTo(async () => {
      if (sought.length) await send("POST", `/page/documents/${finished?.id}/pass`, sought);
      return this.#ahead.pop() ?? (await this.#nextInPass()) ?? (await this.#nextInQueue());
    }, finished);
  }

  /** @returns {Promise<number | null>} */
  async #nextInQueue() {
    return (await ask("POST", `/page/next?tab=${this.#tab}`)).id;
  }

  /** @returns {Promise<number | null>} */
  async #nextInPass() {
    const id = this.#isPassing ? (await ask("GET", `/page/pass/after/${this.sheet?.lateLabels.length ? this.sheet.id : 0}`)).id : null;
    this.#isPassing = id !== null;
    return id;
  }

  /** @param {boolean} isPassing */
  setPassing(isPassing) {
    [this.#isPassing, this.#ahead] = [isPassing, []];
    return this.next();
  }

  async endPass() {
    const late = this.status?.late.labels ?? [];
    if (!confirm(`Take it that no finished document has an unmarked ${namesOf(late, this.labels)}? The model then learns that from them.`)) return;
    await reporting("problem", () => send("POST", "/page/pass/end", late));
    await (this.sheet?.lateLabels.length ? this.setPassing(false) : this.refresh());
  }

  /** Takes back the last change, or if there is none, the finishing of the document before. */
  async undo() {
    const finished = this.#finished;
    if (this.isTurning) return;
    const isJustTurned = this.sheet?.isUntouched ?? true;
    if (!finished || (this.sheet?.editor.past.length && !isJustTurned)) return this.sheet?.act((editor) => editor.undo());
    await this.back();
    const sheet = this.sheet;
    if (sheet?.id !== finished.id) return;
    sheet.act(() => sheet.save(finished.state));
    sheet.warn(`You are back at the document before, which is ${finished.state === "unseen" ? "unfinished" : finished.state} again.`);
  }

  async openConflict() {
    if (this.status?.conflicts.first) await this.open(this.status.conflicts.first);
  }

  /** Decides a conflict for the labels of the open document. */
  settle() {
    return this.#turning(async () => {
      const sheet = this.sheet;
      if (!sheet || !(await sheet.saver.settle())) return;
      await send("POST", `/page/documents/${sheet.id}/settle`);
      this.#setVisited(this.#visited.filter((other) => other !== sheet.rival?.id));
      await this.#load(sheet.id);
    });
  }

  /** @param {number} id */
  open(id) {
    return this.#turnTo(async () => id);
  }

  async back() {
    const [visited, id] = [this.#visited.slice(0, -1), this.#visited.at(-1)];
    if (id === undefined) return;
    const left = this.sheet;
    await this.open(id);
    if (this.sheet?.id !== id) return;
    this.#setVisited(visited);
    if (left?.state === "unseen" && left.id !== id) this.#ahead.push(left.id);
  }

  async deleteDocument() {
    const id = this.sheet?.id;
    if (id === undefined || !confirm(`Delete document #${id} and its entities from the project? A model that has learnt from it is trained anew. This cannot be undone.`)) return;
    await this.#turning(async () => {
      await this.sheet?.saver.settle();
      await send("DELETE", `/page/documents/${id}`);
      this.#setVisited(this.#visited.filter((other) => other !== id));
      await this.#load(null);
    });
    if (!this.sheet) await this.next();
  }

  /** Shows the saved version, and drops what is not saved. */
  reload() {
    return this.#turning(async () => {
      const isDeleted = this.sheet?.saver.trouble?.status === 404;
      await this.#load(isDeleted ? null : (this.sheet?.id ?? null));
    });
  }

  /**
   * @param {() => Promise<number | null>} choose
   * @param {Finished | null} finished
   */
  #turnTo(choose, finished = null) {
    return this.#turning(async () => {
      const left = this.sheet;
      if (left && !(await left.saver.settle())) return;
      await this.#load(await choose(), finished);
      if (left && left.id !== this.sheet?.id) this.#setVisited([...this.#visited, left.id]);
    });
  }

  /** @param {() => Promise<void>} turn */
  async #turning(turn) {
    if (this.isTurning) return;
    this.isTurning = true;
    part("document").ariaBusy = "true";
    await reporting("problem", turn);
    this.isTurning = false;
    part("document").ariaBusy = "false";
    history.replaceState(null, "", this.sheet ? `#${this.sheet.id}` : location.pathname);
    if (!document.querySelector("dialog[open]")) part("text").focus();
  }

  /**
   * @param {number | null} id
   * @param {Finished | null} finished
   */
  async #load(id, finished = null) {
    const left = this.sheet;
    if (left && !left.saver.unsaved) {
      this.#histories.set(left.id, { past: left.editor.past, future: left.editor.future, revision: left.saver.revision });
    }
    this.#ahead = this.#ahead.filter((other) => other !== id);
    this.sheet = id === null ? null : new Sheet(await ask("GET", `/page/documents/${id}`), () => this.labels, finished !== null);
    this.#finished = finished;
    const earlier = this.#histories.get(id ?? 0);
    // Undoing over another tab's changes would lose them.
    if (earlier && earlier.revision === this.sheet?.saver.revision) {
      Object.assign(this.sheet.editor, { past: earlier.past, future: earlier.future });
      this.sheet.draw();
    }
    if (!this.sheet) find("undo", HTMLButtonElement).disabled = !finished;
    part("document").hidden = !this.sheet;
    if (!this.sheet) part("people-card").hidden = true;
    part("empty").hidden = Boolean(this.sheet);
    if (this.sheet) this.#suggest(this.sheet);
    if (id !== null || left) this.refresh();
  }

  /** @param {number[]} visited */
  #setVisited(visited) {
    this.#visited = visited;
    find("back", HTMLButtonElement).disabled = !visited.length;
  }

  /**
   * A document keeps the first suggestions that it gets, so that nobody accepts what they have not read.
   * @param {Sheet} sheet
   */
  async #suggest(sheet) {
    const isWanted = () => sheet === this.sheet && !sheet.editor.scores && sheet.takesSuggestions && (sheet.state !== "done" || sheet.lateLabels.length);
    if (!isWanted()) return;
    // After a failure, the next status asks again.
    const suggested = await ask("GET", `/page/documents/${sheet.id}/suggestions`).catch(() => null);
    if (!suggested || !isWanted()) return;
    sheet.suggest(suggested);
    /** @type {{span: import("./editor.js").Span}[] | null} */
    const hunches = await ask("GET", `/page/documents/${sheet.id}/hunches`).catch(() => null);
    sheet.editor.hunches = hunches?.map(({ span }) => span) ?? [];
  }
}
