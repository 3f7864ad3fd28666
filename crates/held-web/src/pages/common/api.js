// Requests to the server that gave this page.

import { element } from "./dom.js";

const TOKEN = "held-token";

export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if the server did not answer
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @type {Promise<void> | null} */
let asking = null;

/** Requests that are refused together share one question. */
function askForToken() {
  asking ??= new Promise((resolve) => {
    const input = element("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
    const title = sessionStorage.getItem(TOKEN) ? "That token is wrong" : "This server needs its token";
    const form = element(
      "form",
      { method: "dialog" },
      element("h2", {}, title),
      element("label", {}, "Token (the value of HELD_TOKEN where the server was started)", input),
      element("div", { className: "buttons" }, element("button", { className: "primary" }, "Open")),
    );
    const dialog = element("dialog", {}, form);
    dialog.addEventListener("close", () => {
      if (input.validity.valid) sessionStorage.setItem(TOKEN, input.value.trim());
      dialog.remove();
      asking = null;
      resolve();
    });
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Blob | object} [content] anything but a Blob is sent as JSON
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
export async function send(method, path, content, options = {}) {
  const [headers, token] = [new Headers(), sessionStorage.getItem(TOKEN)];
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (content) headers.set("Content-Type", content instanceof Blob ? "application/octet-stream" : "application/json");
  const body = content instanceof Blob ? content : JSON.stringify(content);
  const response = await fetch(path, { method, headers, body, ...options }).catch(() => {
    throw new Refusal("The server does not answer. Check that held is still running.", 0);
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (token === sessionStorage.getItem(TOKEN)) await askForToken();
    return send(method, path, content, options);
  }
  const problem = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw new Refusal(problem.error, response.status);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Blob | object} [content]
 * @returns {Promise<any>}
 */
export async function ask(method, path, content) {
  return (await send(method, path, content)).json();
}
