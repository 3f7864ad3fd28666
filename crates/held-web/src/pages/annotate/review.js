// Review before release: changing a report's masks, signing it off, and taking its copy.

import { Refusal, ask, send } from "../common/api.js";
import { counted, element, find, onSubmit, part, saveAs, write } from "../common/dom.js";
import { Report } from "./report.js";
import { Screen } from "./screen.js";
import { moveByKey, onSelecting, selectByMouse } from "./selecting.js";
import { coincide, overlap } from "./words.js";

/** @typedef {import("./report.js").Mask} Mask */

/** The label of words of which nothing else is known. */
const UNKNOWN = "MASKED";
const NONE_LEFT = "No report is left to sign off. To open one again, give its number above.";

/**
 * @param {import("./desk.js").Desk} desk
 * @returns {() => void} opens the screen
 */
export function setUpReview(desk) {
  const screen = new Screen("review", press);
  /** @type {Report | null} */
  let report = null;
  /** @type {number[]} */
  let visited = [];

  /** @param {number | null} id */
  async function load(id) {
    if (!id) return report ? report.say(NONE_LEFT, true) : part("review-body").replaceChildren(element("p", { className: "ending" }, NONE_LEFT));
    const stored = await ask("GET", `/page/reviews/${id}`);
    if (report && report.stored.id !== id) visited.push(report.stored.id);
    report = new Report(stored);
  }

  /** The report that could not be opened must not stop the way to those after it. */
  let last = 0;
  async function next() {
    const { id } = await ask("GET", `/page/reviews/after/${Math.max(last, report?.stored.id ?? 0)}`);
    last = id ?? 0;
    await load(id);
    last = 0;
  }

  /**
   * Runs `action` on the report that was shown when it was asked for.
   * @param {(report: Report) => unknown} action
   */
  function act(action) {
    const shown = report;
    return screen.run(() => shown && shown === report && action(shown));
  }

  /**
   * Nothing is shown as masked before the server has it.
   * @param {Report} report
   * @param {{masks?: Mask[], added?: Mask, signs?: boolean}} change
   */
  async function save(report, change) {
    const { masks, revision } = report.state;
    try {
      report.take(await ask("PUT", `/page/reviews/${report.stored.id}`, { masks, revision, ...change }));
    } catch (error) {
      if (error instanceof Refusal && error.status === 409) await load(report.stored.id);
      throw error;
    }
    if (!change.signs) report.past.push(masks);
    report.isWarned = false;
    report.draw();
  }

  /** @param {string} [label] */
  const mask = (label) =>
    act(async (report) => {
      const { selection } = report.editor;
      if (!selection) return report.say("Select some words first.", true);
      const clue = report.chosen[0] ?? report.doubts.find((doubt) => overlap(doubt, selection));
      const isRelabelled = label && clue && report.chosen.length && coincide(clue, selection);
      if (isRelabelled) return save(report, { masks: report.state.masks.map((one) => (one.group === clue.group ? { ...one, label } : one)) });
      const added = { start: selection.start, end: selection.end, label: label ?? clue?.label ?? UNKNOWN, group: label ? null : (clue?.group ?? null) };
      const before = report.state.masks.length;
      await save(report, { added });
      const others = report.state.masks.length - before - 1;
      if (others > 0) report.say(`Masked here, and in ${counted(others, "other place")}.`, false);
    });

  /** @param {boolean} isForAll */
  const unmask = (isForAll) =>
    act((report) => {
      const { chosen } = report;
      if (!chosen.length) return report.say("Choose a mask first, with Tab or a click.", true);
      return save(report, { masks: report.state.masks.filter((one) => !chosen.some((own) => own === one || (isForAll && own.group === one.group))) });
    });

  /** @param {Report} report */
  async function undo(report) {
    const masks = report.past.at(-1);
    if (!masks) return;
    await save(report, { masks });
    report.past.length -= 2;
    report.draw();
  }

  /** @param {Report} report */
  function sign(report) {
    if (report.state.signature) return report.say("This is signed off. D downloads it, and S leads to the next.", false);
    if (report.isWarned || !report.doubts.length) return save(report, { signs: true });
    report.isWarned = true;
    report.say(`${counted(report.doubts.length, "doubtful place")} can still be read. N leads there. Press Enter again to sign off all the same.`, true);
  }

  /** @param {boolean} asText */
  const download = (asText) =>
    act(async (report) => {
      const query = new URLSearchParams({ style: find("review-style", HTMLSelectElement).value, as_text: `${asText}` });
      const answer = await send("GET", `/page/reviews/${report.stored.id}/copy?${query}`);
      /** @type {{extension: string, removed: string[]}} */
      const { extension, removed } = JSON.parse(answer.headers.get("Held-Copy") ?? "");
      // The file's own name may hold a person's.
      saveAs(await answer.blob(), `redacted-${report.stored.id}.${extension}`);
      report.say(removed.length ? `The copy lacks these parts: ${removed.join(", ")}.` : "Downloaded.", false);
    });

  /** @param {(report: Report) => unknown} move */
  const select = (move, scrolls = true) =>
    act((report) => {
      move(report);
      report.draw(scrolls);
    });

  /** @type {(key: string, event: KeyboardEvent) => boolean} */
  function press(key, event) {
    const [label, from] = [/^\d$/.test(key) && desk.labels.withKey(key), report?.editor.selection];
    // Beyond the last mask, Tab goes on to the buttons.
    const hasStop = report?.editor.everything.some(({ start }) => (event.shiftKey ? from && start < from.start : !from || start > from.start));
    if (label) mask(label.name);
    else if (/^(Arrow|Home$|End$)/.test(key)) select((report) => moveByKey(report, event));
    else if (key === "Tab" && hasStop && event.target === part("review-body")) select((report) => report.step(report.editor.everything, !event.shiftKey));
    else if (key === "Escape" && from) select((report) => (report.editor.selection = null));
    else if (key === "X") unmask(true);
    else return false;
    return true;
  }

  const actions = {
    mask: () => mask(),
    unmask: () => unmask(false),
    doubt: () => select((report) => report.step(report.doubts, true) || (report.editor.selection = report.doubts[0] ?? null)),
    originals: () => select(() => (part("review-originals").ariaPressed = `${part("review-body").classList.toggle("revealed")}`)),
    undo: () => act(undo),
    sign: () => act(sign),
    download: () => download(false),
    "as-text": () => download(true),
    next: () => screen.run(next),
    back: () =>
      screen.run(async () => {
        const earlier = visited.slice(0, -1);
        if (visited.length) await load(visited[earlier.length]);
        visited = earlier;
      }),
  };
  for (const [name, action] of Object.entries(actions)) part(`review-${name}`).onclick = (event) => event.detail < 2 && action();
  onSelecting(part("review-body"), (down, up) => {
    if (report) selectByMouse(report, down, up);
    report?.draw();
  });
  onSubmit("review-finder", () => screen.run(() => load(find("review-number", HTMLInputElement).valueAsNumber)));
  screen.dialog.addEventListener("close", () => desk.sheet?.draw());
  return () =>
    screen.open(async () => {
      write("review-hint", "");
      await desk.sheet?.saver.settle();
      await (report ? load(report.stored.id) : next());
    });
}
