// The scrolling roll: notes with their bends, bar lines, and chord names.

import { BASS, CHORDS, DRUMS, MELODY } from "./sound.js";

const SPEED = 80; // pixels a second
const KEPT = 40; // seconds
const FRAME = 30; // milliseconds between drawings
const seconds = () => performance.now() / 1000;

export class Roll {
  constructor(canvas) {
    this.canvas = canvas;
    this.notes = []; // each with a part, a pitch, points of [time, bend], and an end once it has one
    this.marks = []; // beats and chords
    this.bends = new Map();
    this.range = [34, 86];
    const style = getComputedStyle(canvas), colour = name => style.getPropertyValue(`--${name}`);
    this.colours = { [MELODY]: colour("melody"), [CHORDS]: colour("chords"), [BASS]: colour("bass"), [DRUMS]: colour("drums") };
    this.ink = { line: colour("line"), dim: colour("dim"), raised: colour("raised") };
    let drawn = 0;
    const frame = time => {
      if (time - drawn > (this.notes.length ? FRAME : 10 * FRAME)) { drawn = time; this.draw(); }
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  }

  hear([status, pitch, velocity], bend) {
    const part = status & 15, kind = status & 0xf0, now = seconds();
    const sounding = this.notes.filter(note => !note.end && note.part === part);
    if (kind === 0xe0) {
      this.bends.set(part, bend);
      for (const note of sounding) note.points.push([now, bend]);
    } else if (kind === 0x80 || kind === 0x90) {
      for (const note of sounding) if (note.pitch === pitch) note.end = now;
      if (kind === 0x90 && velocity) this.notes.push({ part, pitch, points: [[now, this.bends.get(part) ?? 0]] });
    }
    this.forget(now);
  }

  mark(mark) { this.marks.push({ time: seconds(), ...mark }); this.forget(seconds()); }

  hush() { for (const note of this.notes) note.end ??= seconds(); }

  forget(now) {
    if (this.notes[0]?.end < now - KEPT) this.notes = this.notes.filter(note => !(note.end < now - KEPT));
    while (this.marks[0]?.time < now - KEPT) this.marks.shift();
  }

  draw() {
    const { canvas } = this, scale = devicePixelRatio, width = canvas.clientWidth, height = canvas.clientHeight, now = seconds();
    if (canvas.width !== Math.round(width * scale) || canvas.height !== Math.round(height * scale)) {
      canvas.width = Math.round(width * scale);
      canvas.height = Math.round(height * scale);
    }
    this.forget(now);
    const pitches = this.notes.filter(note => note.part !== DRUMS).map(note => note.pitch);
    const wanted = [Math.min(36, ...pitches) - 2, Math.max(80, ...pitches) + 2];
    const [low, high] = this.range = this.range.map((edge, n) => edge + (wanted[n] - edge) / 6);
    const edge = width - 28, row = (height - 46) / (high - low);
    const x = time => edge - (now - time) * SPEED, y = pitch => 28 + (high - pitch) * row;
    const pen = canvas.getContext("2d");
    pen.setTransform(scale, 0, 0, scale, 0, 0);
    pen.clearRect(0, 0, width, height);
    pen.font = "10px system-ui, sans-serif";
    for (let pitch = Math.ceil(low / 12) * 12; pitch < high; pitch += 12) {
      pen.fillStyle = this.ink.raised;
      pen.fillRect(0, y(pitch), edge, 1);
      pen.fillStyle = this.ink.dim;
      pen.fillText(`C${pitch / 12 - 1}`, edge + 6, y(pitch) + 3);
    }
    pen.font = "600 14px system-ui, sans-serif";
    for (const { time, place, name } of this.marks) {
      pen.fillStyle = name ? this.ink.dim : place === 1 ? this.ink.line : this.ink.raised;
      if (name) pen.fillText(name, x(time) + 3, 19);
      else pen.fillRect(x(time), place === 1 ? 0 : 26, place === 1 ? 1.5 : 1, height);
    }
    pen.lineCap = pen.lineJoin = "round";
    for (const { part, pitch, points, end = now } of this.notes) {
      if (x(end) < 0) continue;
      const at = bend => part === DRUMS ? height - 5 - 5 * (pitch > 36) - 4 * (pitch > 41) : y(pitch + bend);
      pen.strokeStyle = this.colours[part];
      pen.lineWidth = part === DRUMS ? 3 : Math.min(Math.max(row, 2.5), 8) * (part === MELODY ? 1.25 : .85);
      pen.beginPath();
      points.forEach(([time, bend], n) => {
        if (n && time - points[n - 1][0] > .05) pen.lineTo(x(time), at(points[n - 1][1]));
        pen.lineTo(x(time), at(bend));
      });
      const last = x(points.at(-1)[0]) + .1;
      pen.lineTo(part === DRUMS ? last : Math.max(x(end) - pen.lineWidth, last), at(points.at(-1)[1]));
      pen.stroke();
    }
  }
}
