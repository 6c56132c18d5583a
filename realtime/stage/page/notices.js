// A notice passes after a while, a standing one stays as long as it is true, and a warning stays until it is dismissed.
// A report says what a click did or why it failed, and may offer to undo it.

import { all, byId, make } from "./dom.js";
import { on } from "./news.js";
import { view } from "./views.js";

const PASSING = 7000, MOST_REPORTS = 3; // The first is in milliseconds.
let standing = "", timer;

export function say(text) {
  byId("notice").textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => byId("notice").textContent = standing, PASSING);
}

export function keepSaying(text) { if (text !== standing) say(standing = text); }

export function warn(text, onclick) {
  dismiss(text);
  byId("warnings").append(make("p", {}, make("span", {}, text), make("button", { onclick }, "Dismiss")));
}

export function dismiss(text) {
  for (const warning of all("#warnings span")) if (warning.textContent === text) warning.parentElement.remove();
}

// A report that can be undone, or that tells of a failure, stays until it is closed or later ones push it out.
export function report(text, undo, className = "") {
  const close = make("button", { className: "plain", ariaLabel: "Close", onclick: () => line.remove() }, "✕");
  const onclick = () => { line.remove(); attempt(undo); };
  const button = undo && make("button", { onclick, ariaKeyShortcuts: "Control+Z", className: "undo" }, "Undo");
  const line = make("p", { className, dataset: { from: view() } }, make("span", {}, text), button, close);
  for (const old of all("#reports > p").slice(0, 1 - MOST_REPORTS)) old.remove();
  byId("reports").append(line);
  if (!undo && !className) setTimeout(() => line.remove(), PASSING);
  return line;
}

// Does something that may fail, and reports the failure.
export async function attempt(work) {
  try {
    return await work();
  } catch (error) {
    report(error.message, null, "failure");
  }
}

// The first screen is cleared of what the other views have offered to undo.
on("view", name => { if (name === "play") for (const undo of all("#reports p:not([data-from=play]) .undo")) undo.parentElement.remove(); });

addEventListener("keydown", event => {
  const undo = all("#reports .undo").at(-1), isTyping = event.target.matches?.("input, textarea") && event.target.value;
  if (!undo || isTyping || event.key !== "z" || !(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  undo.click();
});
