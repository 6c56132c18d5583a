// The keyboard on the screen, played by pointer, by the computer's keys, or by the example.

const LETTERS = "KeyA KeyW KeyS KeyE KeyD KeyF KeyT KeyG KeyY KeyH KeyU KeyJ KeyK KeyO KeyL KeyP Semicolon".split(" ");
const BLACK = [1, 3, 6, 8, 10];
const VELOCITY = 84, NARROWEST = 30; // and pixels for a white key

export class Keys {
  constructor(element, send) {
    Object.assign(this, { element, send, home: 60, held: new Map(), lit: { down: new Set(), band: new Set() } });
    const under = event => document.elementFromPoint(event.clientX, event.clientY)?.dataset.pitch;
    const touch = event => this.hold(`pointer ${event.pointerId}`, Number(under(event)) || undefined);
    element.onpointerdown = event => { if (!event.button) { element.setPointerCapture(event.pointerId); touch(event); } };
    element.onpointermove = event => { if (element.hasPointerCapture(event.pointerId)) touch(event); };
    element.onpointerup = element.onlostpointercapture = event => this.hold(`pointer ${event.pointerId}`);
    addEventListener("keydown", event => {
      if (event.metaKey) this.releaseAll(); // macOS then reports no key going up
      if (event.ctrlKey || event.metaKey || event.altKey || !LETTERS.includes(event.code)) return;
      event.preventDefault();
      if (!event.repeat) this.hold(event.code, this.home + LETTERS.indexOf(event.code));
    });
    addEventListener("keyup", event => this.hold(event.code));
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

  releaseAll() { for (const finger of [...this.held.keys()]) this.hold(finger); }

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
      const key = document.createElement("div"), black = BLACK.includes(pitch % 12);
      key.className = black ? "black" : "white";
      key.dataset.pitch = pitch;
      key.textContent = LETTERS[pitch - this.home]?.replace("Key", "").replace("Semicolon", ";") ?? "";
      if (black) Object.assign(key.style, { left: `${(count - .31) / whites * 100}%`, width: `${62 / whites}%` });
      else count++;
      for (const [kind, pitches] of Object.entries(this.lit)) key.classList.toggle(kind, pitches.has(pitch));
      keys.push(key);
    }
    this.element.replaceChildren(...keys);
  }
}
