// This shows each part's volume and instrument. Sideman keeps them, and sends them to its MIDI outputs too.

import { byId, make } from "./dom.js";
import { FAMILIES, KITS } from "./mixer-names.js";
import { announce, on } from "./news.js";
import { get } from "./requests.js";
import { BASS, CHORDS, DRUMS, MELODY, mix, USUAL_VOLUME } from "./sound.js";

const PARTS = [[MELODY, "Melody"], [CHORDS, "Chords"], [BASS, "Bass"], [DRUMS, "Drums"]];

const sampled = make("input", { type: "checkbox", id: "sampled" });
const offer = make("label", { className: "switch", hidden: true }, sampled, "Sampled instruments");
const hint = make("p", { className: "hint" }), pianoHint = make("p", { className: "hint" });
let held = null; // This is the slider that is being moved, which a status must leave alone.

function choices(part) {
  if (part === DRUMS) return Object.entries(KITS).map(([program, name]) => new Option(name, program));
  return Object.entries(FAMILIES).map(([label, names], family) =>
    make("optgroup", { label }, ...names.split(", ").map((name, n) => new Option(name, 8 * family + n))));
}

function strip([part, name], { order, sound }) {
  const volume = make("input", { type: "range", min: 0, max: 127, value: USUAL_VOLUME, ariaLabel: `${name} volume` });
  const instrument = make("select", { ariaLabel: `${name} instrument` }, new Option("Automatic", ""), ...choices(part));
  volume.oninput = () => { held = volume; mix.volumes[part] = Number(volume.value); sound.remix(); };
  volume.onchange = () => { held = null; order("volumes", listed(mix.volumes, 0)); };
  volume.onpointerup = volume.onblur = () => held = null;
  instrument.onchange = () => {
    if (instrument.value) mix.instruments[part] = Number(instrument.value);
    else delete mix.instruments[part];
    order("instruments", listed(mix.instruments, 1));
  };
  on("mix", () => {
    const program = mix.instruments[part] ?? "";
    if (held !== volume) volume.value = mix.volumes[part] ?? USUAL_VOLUME;
    else mix.volumes[part] = Number(volume.value);
    instrument.value = program;
    if (instrument.selectedIndex < 0) instrument.append(new Option(`Kit ${program + 1}`, program, false, true));
  });
  return make("div", { className: "strip" }, make("span", { ariaHidden: true }, name), instrument, volume);
}

// Settings count programs from 1.
const listed = (numbers, first) =>
  PARTS.filter(([part]) => part in numbers).map(([part, name]) => `${name.toLowerCase()} ${numbers[part] + first}`).join(", ") || "auto";

async function offerSamples() {
  try {
    hint.textContent = `FluidSynth makes the samples, from ${await get("samples/font")}.`;
    offer.hidden = false;
  } catch (error) {
    hint.textContent = `The page can play sampled instruments too. ${error.message}.`;
    offer.hidden = !mix.sampled;
  }
}

export function start(stage) {
  const mixer = byId("mixer");
  mixer.append(make("legend", { className: "label" }, "Instruments"), ...PARTS.map(part => strip(part, stage)), pianoHint, offer, hint);
  sampled.onchange = () => stage.order("sampled", sampled.checked ? "on" : "off");
  on("status", ({ settings, mixer: chosen }) => {
    Object.assign(mix, chosen);
    announce("mix");
    mixer.hidden = false;
    sampled.checked = mix.sampled;
    pianoHint.textContent = settings.sound === "piano" ? "A piano keeps its own sound, and takes the volumes as touch." : "";
    stage.sound.remix();
  });
  new IntersectionObserver((entries, observer) => {
    if (!entries.some(entry => entry.isIntersecting)) return;
    observer.disconnect();
    offerSamples();
  }).observe(byId("settings"));
}
