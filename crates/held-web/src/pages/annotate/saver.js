// Saves one document's changes in order, and says "saved" only of what the server has confirmed.

import { OTHER_PROJECT, Refusal, ask } from "../common/api.js";

/**
 * @typedef {"unseen" | "skipped" | "done"} State
 * @typedef {import("./editor.js").Spans & {state: State}} Work
 */

const RETRY_MILLISECONDS = 1000;

export class Saver {
  /** @type {Work | null} The newest work that the server has not confirmed. */
  unsaved = null;
  /** @type {Refusal | null} Why the last try failed. */
  trouble = null;
  /** @type {Promise<void> | null} */
  #running = null;

  /**
   * @param {number} id
   * @param {number} revision the one that the changes build on
   * @param {() => void} onChange
   */
  constructor(id, revision, onChange) {
    this.path = `/page/documents/${id}`;
    this.revision = revision;
    this.onChange = onChange;
  }

  /** Whether trying again would not help, so that the person has to decide. */
  get isStuck() {
    const status = this.trouble?.status ?? 0;
    return status >= 400 && status < 500 && status !== OTHER_PROJECT;
  }

  /** @param {Work} work */
  save(work) {
    this.unsaved = work;
    // Work that was refused for what it holds may be sound again after this change.
    if (this.trouble?.status === 400) this.trouble = null;
    if (!this.isStuck) this.#running ??= this.#run();
    this.onChange();
  }

  /** Waits until everything is saved, and says whether it is. */
  async settle() {
    await this.#running;
    return !this.unsaved;
  }

  /** The next save builds on the stored work, which is returned. */
  async catchUp() {
    /** @type {{work: Work & {revision: number}}} */
    const { work } = await ask("GET", this.path);
    [this.revision, this.trouble] = [work.revision, null];
    return work;
  }

  async #run() {
    for (let work = this.unsaved; work && !this.isStuck; ) {
      try {
        this.revision = (await ask("PUT", this.path, { ...work, revision: this.revision })).revision;
        this.trouble = null;
        if (this.unsaved === work) this.unsaved = null;
        work = this.unsaved;
        this.onChange();
      } catch (error) {
        // The same work is sent again: it may have been saved, with only the answer lost.
        this.trouble = error instanceof Refusal ? error : new Refusal("The server's answer was cut off.", 0);
        this.onChange();
        if (!this.isStuck) await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
    this.#running = null;
  }
}
