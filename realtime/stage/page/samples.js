// This fetches FluidSynth's instruments, each when it is first wanted. workshop/samples.py describes their format.

import { report } from "./notices.js";
import { addressOf } from "./requests.js";

export const SAMPLED_DRUMS = 128; // The drum kits are numbered on from here.
const MOST_KEPT = 12, RETRY = 30000; // The second is in milliseconds.
const instruments = new Map(); // Each is a list of notes, which is empty until it has come. The latest used is last.
let queue = Promise.resolve(); // They are fetched in the order in which they were wanted.

// It returns the instrument's nearest note, or nothing if that has not come yet.
export function sampleOf(number, pitch) {
  const notes = instruments.get(number) ?? fetched(number);
  instruments.delete(number);
  instruments.set(number, notes);
  if (instruments.size > MOST_KEPT) instruments.delete(instruments.keys().next().value);
  const note = notes.reduce((best, note) => Math.abs(note.pitch - pitch) <= Math.abs(best.pitch - pitch) ? note : best, notes[0]);
  if (note) note.buffer ??= asBuffer(note);
  return note;
}

function fetched(number) {
  const notes = [];
  queue = queue.then(() => load(number)).then(loaded => notes.push(...loaded), error => {
    report(`A sampled instrument is missing, so the page's own plays. ${error.message}`, null, "failure");
    setTimeout(() => instruments.delete(number), RETRY);
  });
  return notes;
}

async function load(number) {
  const response = await fetch(addressOf("samples/instrument", { number }));
  if (!response.ok) throw new Error(await response.json());
  const bytes = await response.arrayBuffer();
  let place = 4 + new DataView(bytes).getUint32(0, true);
  const { rate, notes } = JSON.parse(new TextDecoder().decode(bytes.slice(4, place)));
  return notes.map(note => {
    const samples = new Int16Array(bytes, place, note.length);
    place += samples.byteLength;
    return { ...note, rate, samples };
  });
}

function asBuffer({ samples, rate }) {
  const buffer = new AudioBuffer({ length: samples.length, sampleRate: rate }), channel = buffer.getChannelData(0);
  for (let n = 0; n < samples.length; n++) channel[n] = samples[n] / 32768;
  return buffer;
}
