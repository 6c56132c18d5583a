// This shows the band's song as a chart, in the key that is played, or by ear the bars so far.

import { correct } from "./chart-correcting.js";
import { inRows, rowsOf, Sheet } from "./chart-sheet.js";
import { startTyping } from "./chart-typing.js";
import { all, byId, make, signs } from "./dom.js";
import { announce, on } from "./news.js";
import { attempt, report } from "./notices.js";
import { post } from "./requests.js";
import { go } from "./views.js";

const LETTERS = { C: 0, D: 2, E: 4, F: 5, G: 7, A: 9, B: 11 };
const inOctave = semitones => (semitones % 12 + 12) % 12;

// This is what is on the stand. Practice may take the next tap for itself, by setting `takeTap`.
export const stand = { chart: null, status: { settings: {} }, takeTap: null };
export const sheet = new Sheet((bar, beat) => stand.takeTap ? stand.takeTap(bar) : correct(bar, beat));
const byEar = new Sheet(), tools = {};
let heard = [], list = null, followed, beat = null, played = null; // The last is the band's latest shift.

function signature(key) {
  const [, letter, sign, mode] = key.match(/^(.)([#b]?) (.*)/);
  return LETTERS[letter] + (sign === "#") - (sign === "b") + 3 * (mode === "minor");
}

export const shiftTo = key => inOctave(signature(key) - signature(stand.chart.keys[0]));

// Returns how far above the written key the song sounds, and how far above it the chords are shown.
export function shifts() {
  const { chosen, plan, settings: { key, transpose = 0 } } = stand.status;
  const shift = played ?? ((chosen || plan) && key ? shiftTo(key) : 0);
  return { shift, up: inOctave(shift + Number(transpose)) };
}

// Opens a song of the songbook for playing. `set` names the set list that it was chosen from, and `place` is its index there.
export async function openSong(title, set, place) {
  await post("chart/choose", set ? { set_list: set, place } : { title });
  go("play");
}

async function restore() {
  const { title, version: earlier } = stand.chart, version = await post("chart/restore", { version: earlier });
  report(`${title} is as it came with Sideman`, () => post("chart/undo", { version, earlier }));
  sheet.focus();
}

function showHeading() {
  const { chart, status: { chosen, plan } } = stand, title = chart?.title ?? followed;
  byId("song").hidden = title === undefined;
  byId("title").textContent = title ?? "";
  all("#song [data-order]")[0].hidden = Boolean(chosen || plan || followed === undefined);
  tools.key.textContent = chart ? signs(chart.keys[shifts().up]) : "";
  tools.restore.hidden = chart?.owner !== "copy";
  tools.away.hidden = !chosen;
  byId("playing").classList.toggle("is-chosen", Boolean(chosen || plan));
  byId("playing").classList.toggle("is-written", Boolean(chart && !chart.is_learned));
  tools.set.hidden = !list;
  if (!list) return;
  const next = list.titles[list.place + 1];
  tools.place.textContent = `${list.name}, ${list.place + 1} of ${list.titles.length}${next ? `. Next: ${next}` : ""}`;
}

function draw() {
  const { chart } = stand, numerals = byId("numerals").checked;
  byId("chart").hidden = !chart && !heard.length;
  byId("playing").dataset.chart = chart ? "song" : heard.length ? "heard" : "";
  sheet.element.hidden = !chart;
  byEar.element.hidden = Boolean(chart);
  sheet.draw(chart ? rowsOf(chart, shifts().up, numerals) : []);
  sheet.light(beat === null ? undefined : sheet.barAt(beat));
  const name = ([at, symbol, numeral]) => [at, (numerals && numeral) || symbol];
  byEar.draw(inRows(heard.map(bar => ({ ...bar, chords: bar.chords.map(name) }))), false);
  byEar.element.scrollTop = byEar.element.scrollHeight;
  showHeading();
  announce("drawn");
}

const handlers = {
  chart(chart) {
    if (chart?.title !== stand.chart?.title) {
      sheet.element.scrollTop = 0;
      if (beat === null) played = null;
    }
    stand.chart = chart;
    draw();
  },
  heard(bars) {
    heard = bars;
    if (!stand.chart) draw();
  },
  place(at, shift) {
    const before = played;
    [beat, played] = [at, shift];
    if (shift !== before) draw();
    else sheet.light(sheet.barAt(beat));
  },
  song(title) {
    followed = title;
    if (title === undefined) beat = null;
    if (title === undefined && stand.status.plan) played = null;
    draw();
  },
  status(status) {
    const facts = ({ chosen, plan, settings }) => String([chosen, Boolean(plan), settings.key, settings.transpose]);
    const before = stand.status;
    stand.status = status;
    if (status.settings.key !== before.settings.key && beat === null) played = null;
    if (facts(status) !== facts(before)) draw();
  },
  set(place) {
    list = place;
    showHeading();
  },
  state(state) {
    if (state !== "closed") return;
    [stand.chart, heard, list, followed, beat] = [null, [], null, undefined, null];
    draw();
  },
};

export function start({ order }) {
  const button = (text, act, more) => make("button", { onclick: () => attempt(act), ...more }, text);
  Object.assign(tools, {
    key: make("span", { id: "chart-key" }),
    place: make("span", { role: "status" }),
    restore: button("Restore", restore, { title: "Go back to the chords that came with Sideman" }),
    away: button("Put away", () => post("chart/choose"), { title: "Listen for any song again" }),
  });
  tools.set = make("p", { id: "set", hidden: true },
    button("‹", () => order("previous-song"), { ariaLabel: "Previous song" }), tools.place, button("›", () => order("next-song"), { ariaLabel: "Next song" }));
  byId("title").after(tools.key);
  byId("song").append(tools.restore, tools.away);
  byId("song").after(tools.set);
  byEar.element.tabIndex = 0;
  Object.assign(byEar.element, { role: "group", ariaLabel: "The bars so far, as the band has played them by ear" });
  byId("chart").append(sheet.element, byEar.element);
  byId("numerals").addEventListener("change", draw);
  for (const [kind, handler] of Object.entries(handlers)) on(kind, handler);
  startTyping();
}
