// This is the view of what has been played, tune by tune.

import { field, openDialog } from "./dialogs.js";
import { byId, make, signs } from "./dom.js";
import { action, downloads, facts, fillBin, keepFresh, named, quoted, refill } from "./lists.js";
import { on } from "./news.js";
import { report } from "./notices.js";
import { Playback } from "./playback.js";
import { get, post } from "./requests.js";

const AT_ONCE = 30; // tunes
const SETTLING = 400; // So many milliseconds after the band stops, the take on the disk has the whole tune.
const NONE = "Nothing has been played yet. Go to Play and play a tune: everything that you play is kept here.";
const DAYS = new Intl.DateTimeFormat("en-GB", { weekday: "long", day: "numeric", month: "long", year: "numeric" });
const DATES = new Intl.DateTimeFormat("en-GB", { dateStyle: "long" }), HOURS = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const slider = make("input", { type: "range", step: 1, ariaLabel: "Place in the take" }), elapsed = make("span", { className: "facts" });
const transport = make("div", { className: "transport" }, slider, elapsed);
const playback = new Playback(showPlace, stop);
let count = AT_ONCE, listed = { tunes: [] }, playing, isSliding = false;

const length = seconds => `${Math.floor(Math.round(seconds) / 60)}:${String(Math.round(seconds) % 60).padStart(2, "0")}`;
const titleOf = tune => tune.title || "By ear";
const bringBack = tune => post("takes/bring-back", { tune });
const hourOf = tune => HOURS.format(1000 * tune.date);

function showPlace(seconds) {
  if (!isSliding) slider.value = seconds;
  slider.ariaValueText = elapsed.textContent = length(slider.value);
}

function stop() {
  playback.stop();
  playing = undefined;
  draw();
}

async function play(tune) {
  playback.stop();
  playback.wake();
  const turn = playing = { name: tune.name };
  slider.max = Math.round(tune.seconds);
  showPlace(0);
  draw();
  const messages = await get("takes/messages", { tune: tune.name }).catch(error => { stop(); throw error; });
  if (playing === turn) playback.play(turn.messages = messages);
}

async function remove(tune) {
  if (playing?.name === tune.name) stop();
  await post("takes/delete", { tune: tune.name });
  report(`Deleted ${quoted(titleOf(tune))} of ${hourOf(tune)}`, () => bringBack(tune.name));
}

function keep(tune) {
  const title = make("input", { value: `Tune of ${DATES.format(1000 * tune.date)}`, required: true, maxLength: 190 });
  const how = make("p", { className: "hint" }, "Your melody is written down at a steady tempo, with the chords that the band played.");
  openDialog("Keep it as a song", [field("Title", title), how], "Keep", async () => {
    const kept = await post("takes/keep", { tune: tune.name, title: title.value });
    report(`${quoted(kept.title)} is ${kept.is_new ? "now" : "already"} in the songbook`);
  });
  title.select();
}

function row(tune) {
  const { isPlaying } = tune, which = `${titleOf(tune)} of ${hourOf(tune)}`;
  const about = facts(hourOf(tune), length(tune.seconds), signs(tune.key), tune.tempo && `${tune.tempo} bpm`);
  const sign = make("span", { className: "play-sign" });
  const main = action([sign, named(titleOf(tune), about)], `Play ${which}`, () => isPlaying ? stop() : play(tune), "main");
  const offer = () => openDialog(which, [downloads(listed.endings, "takes/download", { tune: tune.name })]);
  const buttons = make("div", { className: "buttons" },
    action("Keep as a song", `Keep as a song: ${which}`, () => keep(tune), "plain"),
    action("Download", `Download ${which}`, offer, "plain"),
    action("Delete", `Delete ${which}`, () => remove(tune), "plain"));
  for (const button of [main, ...buttons.children]) button.dataset.row = tune.name;
  return make("li", { className: "take" }, Object.assign(main, { ariaPressed: isPlaying }), buttons, isPlaying && transport);
}

function draw() {
  const days = new Map();
  for (const tune of listed.tunes) {
    const day = DAYS.format(1000 * tune.date);
    days.set(day, [...days.get(day) ?? [], { ...tune, isPlaying: playing?.name === tune.name }]);
  }
  refill(byId("take-list"), [...days], ([day, tunes]) => (
    [make("h3", { className: "label" }, day), make("ul", { className: "rows", ariaLabel: day }, ...tunes.map(row))]
  ));
}

async function load() {
  let deleted;
  [listed, deleted] = await Promise.all([get("takes", { count }), get("takes/deleted")]);
  byId("take-count").textContent = listed.tunes.length ? "" : NONE;
  byId("take-count").classList.toggle("empty", !listed.tunes.length);
  byId("more-takes").hidden = !listed.has_more;
  draw();
  const about = tune => [DATES.format(1000 * tune.date), hourOf(tune), length(tune.seconds)];
  fillBin(byId("deleted-takes"), deleted.map(tune => ({ id: tune.name, title: titleOf(tune), about: about(tune) })), bringBack);
}

export function start() {
  const refresh = keepFresh("takes", load);
  byId("more-takes").onclick = () => { count += 2 * AT_ONCE; refresh(); };
  slider.oninput = () => isSliding = true;
  slider.onchange = () => {
    isSliding = false;
    if (playing?.messages) playback.play(playing.messages, Number(slider.value));
  };
  on("chord", (_, symbol) => { if (!symbol) setTimeout(refresh, SETTLING); });
  for (const kind of ["view", "silence"]) on(kind, () => { if (playing) stop(); });
}
