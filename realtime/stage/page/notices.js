// A notice passes after a while, a standing one stays as long as it is true, and a warning stays until it is dismissed.
// A report says what a click did or why it failed, and may offer to undo it.

import { all, byId, make, TEXT_FIELDS } from "./dom.js";
import { on } from "./news.js";
import { view } from "./views.js";

const PASSING = 7000, UNDOABLE = 20_000; // milliseconds
const MOST_REPORTS = 3;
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

// A failure stays until it is closed or later reports push it out. So does an offer to undo, while its view is shown.
// On the first screen that passes too, since the player has no hand free to close it.
export function report(text, undo, className = "") {
  const close = make("button", { className: "plain", ariaLabel: "Close", onclick: () => line.remove() }, "✕");
  const onclick = () => { line.remove(); attempt(undo); };
  const button = undo && make("button", { onclick, ariaKeyShortcuts: "Control+Z", className: "undo" }, "Undo");
  const line = make("p", { className, dataset: { from: view() } }, make("span", {}, text), button, close);
  for (const old of all("#reports > p").slice(0, 1 - MOST_REPORTS)) old.remove();
  byId("reports").append(line);
  const pass = () => line.matches(":hover, :focus-within") ? setTimeout(pass, PASSING) : line.remove();
  if (!className && (!undo || view() === "play")) setTimeout(pass, undo ? UNDOABLE : PASSING);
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

on("view", name => { for (const undo of all(`#reports p:not([data-from=${name}]) .undo`)) undo.parentElement.remove(); });

addEventListener("keydown", event => {
  const undo = all("#reports .undo").at(-1), isTyping = event.target.matches?.(TEXT_FIELDS) && event.target.value;
  if (!undo || isTyping || event.key !== "z" || !(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  undo.click();
});
