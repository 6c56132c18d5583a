// This connects the page's parts to Sideman, and sounds what Sideman plays.

import * as awake from "./awake.js";
import * as chart from "./chart.js";
import { Connection } from "./connection.js";
import { show, wire } from "./controls.js";
import { byId, signs } from "./dom.js";
import { Example } from "./example.js";
import { isForPlaying, Keys } from "./keys.js";
import * as microphone from "./microphone.js";
import * as mixer from "./mixer.js";
import { announce, on } from "./news.js";
import { dismiss, keepSaying, say, warn } from "./notices.js";
import * as practice from "./practice.js";
import { Roll } from "./roll.js";
import * as sets from "./sets.js";
import * as sharing from "./sharing.js";
import * as songs from "./songs.js";
import { BASS, CHORDS, MELODY, PLAYER, Sound } from "./sound.js";
import { Stand } from "./stand.js";
import * as takes from "./takes.js";
import { Timing } from "./timing.js";
import { startViews, view } from "./views.js";

const TROUBLES = {
  closed: location.pathname === "/" ? "Sideman is not running. Start it with: sideman play"
    : "Sideman is not running, or is out of reach. If it has been started again, open its new link.",
  starting: "Getting ready …",
  stalled: "Sideman is not answering. If you suspended it in its terminal, type fg there.",
};
const sound = new Sound(), stand = new Stand(), roll = new Roll(byId("roll")), keys = new Keys(byId("keys"), playOwn);
const timing = new Timing(sound.audio);
const example = new Example(byId("example"), keys, () => order("end"));
const connection = new Connection(announce, changeState);
const ranges = new Map(); // This holds each part's range of pitch bend.
const latencies = [];
let settings, leads = false, wanting = "";

const isAudible = () => sound.audio.state === "running";
const soundsBand = () => leads && settings?.sound === "page";
const playersPart = () => settings?.solo === "True" ? BASS : MELODY;
const offerSound = () => connection.send("audible", isAudible());

function promptFor({ plan, chosen }) {
  if (plan) return "Press Play";
  if (chosen) return "Play, or press Start";
  return playersPart() === BASS ? "Play a bass line" : "Play or sing";
}

// The page does its own share of End and Panic first, since Sideman may not be answering.
function order(name, value = "") {
  if (name === "end") example.stop();
  if (name === "panic") silence();
  if (name === "keep-tune") byId("learned").hidden = true;
  connection.send("order", name, value);
}

function playOwn(data) {
  const down = data[0] === 0x90;
  sound.play(PLAYER, data, 0, playersPart());
  keys.light("down", data[1], down);
  if (!down || connection.state === "live") connection.send("midi", data); // A note that waited would start the band later.
}

function hear(data, source) {
  const [status, number, value] = data, part = status & 15, kind = status & 0xf0, isPlayers = ["played", "sung"].includes(source);
  if (kind === 0xb0 && number === 6) ranges.set(part, value);
  const bend = kind === 0xe0 ? ((value << 7 | number) - 8192) / 8192 * (ranges.get(part) ?? 2) : 0;
  if (source === "out" && (soundsBand() || kind === 0xc0)) sound.play(part, data, bend, part, timing.when);
  if (source === "played" && soundsBand() && settings.thru) sound.play(PLAYER, data, bend, part);
  if ((kind === 0x80 || kind === 0x90) && (isPlayers || part === CHORDS)) {
    keys.light(isPlayers ? "down" : "band", number, kind === 0x90);
  }
  roll.hear(data, bend);
}

function hush() {
  sound.hush();
  roll.hush();
  keys.darken();
}

function silence() {
  announce("silence");
  example.stop();
  keys.release();
  hush();
}

function changeState(state) {
  document.body.classList.toggle("offline", state !== "live");
  document.body.classList.toggle("stalled", state === "stalled");
  keepSaying(TROUBLES[state] ?? wanting);
  if (state !== "live") silence();
  if (state === "starting") {
    byId("warnings").replaceChildren(); // The server sends again those that still stand.
    offerSound();
  } else if (state === "closed") {
    leads = false;
    stand.clear();
  }
  announce("state", state);
}

const handlers = {
  clock: (sent, due) => timing.hear(sent, due),
  out: data => hear(data, "out"),
  played: data => hear(data, "played"),
  sung: data => hear(data, "sung"),
  own: data => hear(data, "own"),
  hush,
  say,
  dismiss,
  warn: text => warn(text, () => connection.send("dismiss", text)),
  order(name) {
    if (name === "end" || name === "panic") example.stop();
    if (name === "keep-tune") byId("learned").hidden = true;
  },
  lead(now, held) {
    const led = leads;
    leads = now && isAudible();
    if (leads) order("latency", String(Math.round(sound.latency * 1000)));
    if (led && !leads) sound.hush();
    if (!led && soundsBand()) for (const data of held) sound.play(data[0] & 15, data);
  },
  status(status) {
    keepSaying(wanting = status.wanting.join(". "));
    if (status.settings.sound !== settings?.sound || status.settings.thru !== settings?.thru) sound.hush();
    settings = status.settings;
    show(status);
    stand.prompt = promptFor(status);
    stand.show();
  },
  chord(label, symbol, key, numeral, spelling) {
    roll.spelling = spelling.map(signs);
    if (!symbol) return stand.clear();
    if (symbol !== stand.tune.symbol) roll.markChord(signs(symbol));
    stand.show({ symbol, numeral, key });
  },
  next: (chances, numerals) => stand.show({ symbols: Object.keys(chances), numerals }),
  tap: (...count) => stand.tap(...count),
  beat(place, metre, tempo) {
    stand.beat(place, metre, tempo);
    roll.markBeat(place);
  },
  learned() { byId("learned").hidden = false; },
  groove(style, pattern) {
    stand.groove = [...new Set([style, pattern])].filter(Boolean).join(" · ");
    stand.show();
  },
  latency(microseconds) {
    if (latencies.push(microseconds) > 31) latencies.shift();
    const median = [...latencies].sort((a, b) => a - b)[latencies.length >> 1] / 1000;
    const audio = soundsBand() ? ` + ${Math.round(sound.latency * 1000)} ms audio` : "";
    byId("latency").textContent = `${median.toFixed(2)} ms latency${audio}`;
  },
};

for (const [kind, handler] of Object.entries(handlers)) on(kind, handler);

// A browser makes no sound until the page has been touched, so a tab takes the band only once it can be heard.
const showWake = () => byId("wake").hidden = isAudible();
for (const gesture of ["focus", "pointerdown", "pointerup", "keydown"]) {
  addEventListener(gesture, () => {
    if (!isAudible()) sound.audio.resume();
    else if (!leads) offerSound();
  }, true);
}
sound.audio.onstatechange = () => { showWake(); offerSound(); };
setTimeout(showWake, 300);
setInterval(() => byId("level").value = Math.sqrt(sound.level), 100);

const shortcuts = { KeyZ: () => keys.shift(-1), KeyX: () => keys.shift(1), KeyB: () => order("tap"), Escape: () => order("panic") };
addEventListener("keydown", event => {
  if (isForPlaying(event) && !event.repeat && (view() === "play" || event.code === "Escape")) shortcuts[event.code]?.();
});
byId("down").onclick = shortcuts.KeyZ;
byId("up").onclick = shortcuts.KeyX;
wire(order);

// This is what the page's other parts are given.
const stage = { order, send: (...message) => connection.send(...message), sound, timing, soundsBand };
for (const part of [chart, practice, microphone, mixer, songs, sets, takes, sharing, awake]) part.start(stage);
startViews();
