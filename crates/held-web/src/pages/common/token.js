// The server's token: from the printed address, from another tab, or from the person.

import { element } from "./dom.js";

const KEY = "held-token";

/** @type {HTMLDialogElement | null} */
let question = null;
/** @type {Promise<void> | null} */
let asking = null;

/** @param {string | null} token */
const isLink = (token) => Boolean(token?.startsWith("link-"));

// The printed token lasts only as long as its server, so other tabs may have it. A typed one and a link stay in their tab.
const printed = new URLSearchParams(location.search).get("token");
if (printed && /^[!-~]+$/.test(printed)) {
  sessionStorage.setItem(KEY, printed);
  if (!isLink(printed)) localStorage.setItem(KEY, printed);
  history.replaceState(null, "", location.pathname + location.hash);
}
addEventListener("storage", ({ key, newValue, storageArea }) => {
  if (storageArea !== localStorage || key !== KEY || !newValue || isLink(currentToken())) return;
  sessionStorage.setItem(KEY, newValue);
  question?.close();
});

export const currentToken = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

function wording() {
  if (isLink(currentToken())) return ["This link is no longer valid", "The documents that you have finished are kept. Ask the project’s owner for a new link.", "Give it here"];
  return [
    currentToken() !== localStorage.getItem(KEY) ? "That token is wrong" : "This server needs its token",
    "Nothing is saved or shown without it. If held printed an address with a token, open that in another tab, and this one goes on.",
    "Or give that address here, your link, or the value of HELD_TOKEN",
  ];
}

/** Requests that are refused together share one question. */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    const input = element("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
    const [title, advice, prompt] = wording();
    const form = element(
      "form",
      { method: "dialog" },
      element("h2", {}, title),
      element("p", {}, advice),
      element("label", {}, prompt, input),
      element("div", { className: "buttons" }, element("button", { className: "primary" }, "Open")),
    );
    const dialog = element("dialog", {}, form);
    dialog.addEventListener("close", () => {
      if (input.validity.valid) sessionStorage.setItem(KEY, input.value.trim().replace(/^https?:.*\?token=/, ""));
      dialog.remove();
      question = asking = null;
      resolve();
    });
    question = dialog;
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
