// The quick pass, which asks finished documents about the labels that came after them.

import { counted, part, write } from "../common/dom.js";

/**
 * @param {number[]} ids
 * @param {import("./labels.js").Labels} labels
 */
export function namesOf(ids, labels) {
  const topmost = labels.all.filter(({ id, parent }) => ids.includes(id) && !ids.includes(parent ?? NaN));
  return new Intl.ListFormat("en").format(topmost.map(({ name }) => `\u2068${name}\u2069`));
}

/**
 * @param {{count: number, labels: number[]}} late
 * @param {import("./labels.js").Labels} labels
 */
export function showPass({ count, labels: ids }, labels) {
  part("pass-offer").hidden = !count;
  write("pass-reason", `${counted(count, "finished document says", "finished documents say")} nothing of ${namesOf(ids, labels)} yet.`);
}

/** @param {import("./sheet.js").Sheet} sheet */
export function showQuestion({ lateLabels, editor }) {
  const names = namesOf(lateLabels, editor.labels());
  part("question").hidden = !names;
  write("question-text", `This was finished before there was ${names}. Mark any, and press Enter.`);
}
