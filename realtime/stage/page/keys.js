// The keyboard on the screen is played by pointer, by the computer's keys, or by the example.

import { make, TEXT_FIELDS } from "./dom.js";

const LETTERS = "KeyA KeyW KeyS KeyE KeyD KeyF KeyT KeyG KeyY KeyH KeyU KeyJ KeyK KeyO KeyL KeyP Semicolon".split(" ");
export const NOTE_NAMES = "C C♯ D E♭ E F F♯ G A♭ A B♭ B".split(" ");
const VELOCITY = 84, NARROWEST = 30; // and pixels for a white key

// A picker's open list has every key. A closed picker has only Space, Enter, the arrows and the like.
const isPicking = () => CSS.supports("selector(:open)") && document.querySelector("select:open");
const isTyping = ({ target }) => target.closest?.(`dialog, ${TEXT_FIELDS}`);
export const isForPlaying = event => !(event.ctrlKey || event.metaKey || event.altKey || isPicking() || isTyping(event));

export class Keys {
  constructor(element, send) {
    Object.assign(this, { element, send, home: 60, held: new Map(), lit: { down: new Set(), band: new Set() } });
    const under = event => document.elementFromPoint(event.clientX, event.clientY)?.dataset.pitch;
    const touch = event => this.hold(`pointer ${event.pointerId}`, Number(under(event)) || undefined);
    element.onpointerdown = event => { if (!event.button) { element.setPointerCapture(event.pointerId); touch(event); } };
    element.onpointermove = event => { if (element.hasPointerCapture(event.pointerId)) touch(event); };
    element.onpointerup = element.onlostpointercapture = event => this.hold(`pointer ${event.pointerId}`);
    addEventListener("keydown", event => {
      if (event.metaKey) this.release("letter"); // macOS then reports no key going up.
      if (!isForPlaying(event) || element.closest("[hidden]")) return;
      const step = LETTERS.indexOf(event.code);
      if (step >= 0 || /^\S$/.test(event.key)) event.preventDefault(); // A slip of the finger must not move a picker.
      if (step >= 0 && !event.repeat) this.hold(`letter ${event.code}`, this.home + step);
    });
    addEventListener("keyup", event => this.hold(`letter ${event.code}`));
    for (const gesture of ["click", "keydown"]) { // An open list would swallow the key going up.
      addEventListener(gesture, ({ target }) => {
        if (target.tagName === "SELECT") setTimeout(() => { if (isPicking()) this.release("letter"); });
      });
    }
    addEventListener("blur", () => { this.release("letter"); this.release("pointer"); });
    new ResizeObserver(() => this.build()).observe(element);
  }

  // Moves a finger to a pitch or, with none, lifts it.
  hold(finger, pitch, velocity = VELOCITY) {
    const before = this.held.get(finger);
    if (before === pitch) return;
    this.held.delete(finger);
    if (before !== undefined && ![...this.held.values()].includes(before)) this.send([0x80, before, 0]);
    if (pitch === undefined) return;
    this.held.set(finger, pitch);
    this.send([0x90, pitch, velocity]);
  }

  release(kind = "") { for (const finger of [...this.held.keys()]) if (finger.startsWith(kind)) this.hold(finger); }

  shift(octaves) {
    this.home = Math.min(Math.max(this.home + 12 * octaves, 24), 96);
    this.build();
  }

  light(kind, pitch, on) {
    this.lit[kind][on ? "add" : "delete"](pitch);
    this.element.querySelector(`[data-pitch="${pitch}"]`)?.classList.toggle(kind, on);
  }

  darken() { for (const [kind, pitches] of Object.entries(this.lit)) for (const pitch of [...pitches]) this.light(kind, pitch, false); }

  build() {
    const whites = Math.min(Math.max(Math.floor(this.element.clientWidth / NARROWEST), 8), 29), keys = [];
    for (let pitch = this.home - (whites > 27 ? 24 : whites > 17 ? 12 : 0), count = 0; count < whites; pitch++) {
      const name = NOTE_NAMES[pitch % 12], black = name.length > 1, letter = LETTERS[pitch - this.home];
      const key = make("div", { className: black ? "black" : "white" }, make("span", {}, name === "C" ? `C${pitch / 12 - 1}` : name));
      if (letter) key.prepend(make("kbd", {}, letter.replace("Key", "").replace("Semicolon", ";")));
      key.dataset.pitch = pitch;
      if (black) Object.assign(key.style, { left: `${(count - .31) / whites * 100}%`, width: `${62 / whites}%` });
      else count++;
      for (const [kind, pitches] of Object.entries(this.lit)) key.classList.toggle(kind, pitches.has(pitch));
      keys.push(key);
    }
    this.element.replaceChildren(...keys);
  }
}
