// This shows the microphone: its button, how loud it is, the note that is heard, and its settings.

import { byId, make, signs } from "./dom.js";
import { feed } from "./microphone-feed.js";
import { on } from "./news.js";
import { attempt, report } from "./notices.js";

const QUIETEST = -60; // This is the meter's lower end, in decibels.
const NO_NOTE = "–";

const button = make("button", { id: "sing", ariaPressed: "false" }, "Microphone");
const level = make("meter", { id: "microphone-level", min: QUIETEST, max: 0, high: -1, optimum: -20, ariaLabel: "Microphone level" });
const note = make("span", { id: "heard" }, NO_NOTE);
const reading = make("span", { hidden: true }, level, make("span", { className: "unseen" }, "Note heard:"), note);
const waiting = make("span", { className: "hint", role: "status" });
const devices = make("select", { id: "microphone-device" });
const echo = make("input", { id: "cancel-echo", type: "checkbox", checked: localStorage.cancelEcho === "true" });
let spelling = ["C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"];
let audio, turnOff, isPaused = false, turns = Promise.resolve(), awaitsDevice = false, inputs = 0;

const isWanted = () => button.ariaPressed === "true";

// Each change waits for the one before it, since a browser may take long to open a microphone.
function turn(wanted) {
  button.ariaPressed = wanted;
  awaitsDevice = false;
  turns = turns.then(() => attempt(async () => {
    turnOff?.();
    turnOff = null;
    try {
      if (isWanted()) turnOff = await feed(audio, localStorage.microphone, echo.checked, () => isPaused, end);
    } finally {
      if (!turnOff) button.ariaPressed = false;
      waiting.textContent = turnOff && reading.hidden ? "Getting ready …" : "";
    }
    await listDevices();
  }));
}

function end(reason, mayReturn = false) {
  turn(false);
  awaitsDevice = mayReturn;
  report(reason, null, "failure");
}

// A browser names its devices only once it has been allowed to use one.
async function listDevices() {
  const found = (await navigator.mediaDevices?.enumerateDevices() ?? []).filter(device => device.kind === "audioinput");
  const named = found.filter(device => device.label && device.deviceId !== "default");
  const hasReturned = awaitsDevice && found.length > inputs;
  inputs = found.length;
  devices.replaceChildren(new Option("The usual one", ""), ...named.map(device => new Option(device.label, device.deviceId)));
  devices.value = named.some(device => device.deviceId === localStorage.microphone) ? localStorage.microphone : "";
  if (hasReturned) turn(true);
}

function showLevel({ name, level: peak }) {
  reading.hidden = !name;
  reading.title = name && `Listening to ${name}`;
  level.value = Math.max(20 * Math.log10(peak), QUIETEST);
  if (name) waiting.textContent = "";
  else note.textContent = NO_NOTE;
}

function showNote([status, pitch]) {
  if ((status & 0xf0) === 0x90) note.textContent = signs(spelling[pitch % 12]) + (Math.floor(pitch / 12) - 1);
  if ((status & 0xf0) === 0x80) note.textContent = NO_NOTE;
}

export function start(stage) {
  audio = stage.sound.audio;
  button.onclick = () => turn(!isWanted());
  devices.onchange = () => { localStorage.microphone = devices.value; turn(isWanted()); };
  echo.onchange = () => { localStorage.cancelEcho = echo.checked; turn(isWanted()); };
  byId("microphone").append(button, waiting, reading);
  byId("mixer").after(make("fieldset", {},
    make("legend", { className: "label" }, "Microphone"),
    make("label", {}, "Device", devices),
    make("label", { className: "switch" }, echo, "Remove the loudspeakers' echo"),
    make("p", { className: "hint" }, "Tick this only if the band follows itself, as it costs some of your notes."),
  ));
  navigator.mediaDevices?.addEventListener("devicechange", listDevices);
  listDevices();
  on("listening", showLevel);
  on("state", state => { if (state !== "live") showLevel({ name: "", level: 0 }); });
  on("playback", isPlaying => isPaused = isPlaying); // The band must not follow a take.
  on("sung", showNote);
  on("chord", (label, symbol, key, numeral, names) => spelling = names);
}
