// The lists of songs, sets and takes share these. A list is made afresh whenever it changes, and keeps the focus.

import { make, signs } from "./dom.js";
import { on } from "./news.js";
import { attempt } from "./notices.js";
import { download } from "./requests.js";
import { view } from "./views.js";

const FORMATS = { mid: "MIDI", musicxml: "MusicXML", html: "Printable chart", wav: "Sound" };

export const counted = (number, thing) => `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;
export const quoted = text => `“${text}”`;
export const facts = (...texts) => make("span", { className: "facts" }, texts.filter(Boolean).join(" · "));
export const named = (text, ...rest) => make("span", { className: "named" }, make("bdi", {}, text), ...rest);

// A button's label says which row it is in, for a screen reader and for finding the button again.
export function action(text, ariaLabel, work, className = "") {
  return make("button", { type: "button", ariaLabel, className, onclick: () => attempt(work) }, ...[text].flat());
}

export function songFacts({ key, metre, tempo, is_chart: isChart, settings }) {
  return facts(signs(settings.key ?? key), metre, `${Math.round(settings.tempo ?? tempo)} bpm`, settings.pattern, isChart && "chart");
}

// A list is left alone if its things are the same, since a click on a row that is being replaced is lost.
// The focus goes to the same control or, if that has gone, to the one that is now in its place.
export function refill(list, things, row) {
  if (list.shown === (list.shown = JSON.stringify(things))) return;
  const controls = () => [...list.querySelectorAll(":is(button, a, input):not(:disabled)")], had = document.activeElement;
  const place = controls().indexOf(had);
  list.replaceChildren(...things.flatMap(row));
  if (place < 0) return;
  const now = controls(), same = now.find(control => control.ariaLabel === had.ariaLabel && control.dataset.row === had.dataset.row);
  (same ?? now[place] ?? now.at(-1) ?? Object.assign(list.closest(".view"), { tabIndex: -1 })).focus({ preventScroll: true });
}

// Returns a function that loads a view again. It is called, too, when the view is shown or what it shows may have changed.
// Only one loading is under way at a time, so that quick typing piles up no work. None is done behind a dialog.
export function keepFresh(name, load) {
  let isLoading = false, isStale = false, isLive = false;
  async function refresh() {
    isStale = true;
    if (isLoading) return;
    isLoading = true;
    while (isStale && isLive && view() === name && !document.querySelector("dialog[open]")) {
      isStale = false;
      await attempt(load);
    }
    isLoading = false;
  }
  on("state", state => isLive = state === "live");
  for (const kind of ["view", "state", "changed"]) on(kind, refresh);
  addEventListener("close", () => { if (isStale) refresh(); }, true);
  return refresh;
}

export function downloads(endings, job, details) {
  const trouble = make("p", { className: "trouble", role: "alert" });
  const buttons = endings.map(ending => make("button", { type: "button" }, FORMATS[ending]));
  buttons.forEach((button, n) => button.onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = true;
    trouble.textContent = await download(job, { ...details, ending: endings[n] }).then(() => "", error => error.message);
    button.ariaBusy = null;
  });
  return make("fieldset", {}, make("legend", { className: "label" }, "Download"), make("div", { className: "buttons" }, ...buttons), trouble);
}

// Shows what can be brought back. Each thing has a title, and perhaps some facts.
export function fillBin(bin, things, bringBack) {
  bin.hidden = !things.length;
  refill(bin.querySelector("ul"), things, ({ title, about = [], id }) => (
    make("li", {}, named(title, facts(...about)), action("Bring back", ["Bring back", title, ...about].join(" "), () => bringBack(id)))
  ));
}
