// The scrolling roll shows notes with their names and bends, bar lines, and chords.

import { NOTE_NAMES } from "./keys.js";
import { BASS, CHORDS, DRUMS, MELODY } from "./sound.js";

const SPEED = 80; // pixels a second
const KEPT = 40; // seconds
const FRAME = 30; // milliseconds between drawings
const CHORD_FONT = "600 14px system-ui, sans-serif", NOTE_FONT = "11px system-ui, sans-serif";
const LINE = 16, TOP = 2 * LINE + 6, GAP = 7; // These are in pixels. Chords are written on two lines above the notes.
const seconds = () => performance.now() / 1000;

export class Roll {
  constructor(canvas) {
    this.canvas = canvas;
    this.notes = []; // each with a part, a pitch, points of [time, bend], and an end once it has one
    this.beats = [];
    this.chords = [];
    this.spelling = NOTE_NAMES;
    this.pen = canvas.getContext("2d");
    this.bends = new Map();
    this.range = [34, 86];
    const style = getComputedStyle(canvas), colour = name => style.getPropertyValue(`--${name}`);
    this.colours = { [MELODY]: colour("melody"), [CHORDS]: colour("chords"), [BASS]: colour("bass"), [DRUMS]: colour("drums") };
    this.ink = { line: colour("line"), dim: colour("dim"), raised: colour("raised"), full: colour("ink") };
    let drawn = 0;
    const frame = time => {
      if (canvas.clientWidth && time - drawn > (this.notes.length ? FRAME : 10 * FRAME)) { drawn = time; this.draw(); }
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
      if (kind === 0x90 && velocity) {
        const name = part === MELODY && this.hasRoomForName(now) ? this.spelling[pitch % 12] : "";
        this.notes.push({ part, pitch, name, points: [[now, this.bends.get(part) ?? 0]] });
      }
    }
    this.forget(now);
  }

  hasRoomForName(now) {
    const last = this.notes.findLast(note => note.name);
    return !last || last.points[0][0] + this.span(last.name, NOTE_FONT) < now;
  }

  markBeat(place) {
    this.beats.push({ time: seconds(), place });
    this.forget(seconds());
  }

  // A name goes on the first line that has room, or else waits for room. It is left out if its chord is over by then.
  markChord(name) {
    const now = seconds();
    if (this.chords.at(-1)?.time > now) this.chords.pop();
    const free = [0, 1].map(line => Math.max(now, this.chords.findLast(chord => chord.line === line)?.end ?? 0));
    const time = Math.min(...free);
    this.chords.push({ name, time, line: free.indexOf(time), end: time + this.span(name, CHORD_FONT) });
  }

  // Returns the seconds that a text takes to scroll by.
  span(text, font) {
    this.pen.font = font;
    return (this.pen.measureText(text).width + GAP) / SPEED;
  }

  hush() { for (const note of this.notes) note.end ??= seconds(); }

  forget(now) {
    if (this.notes[0]?.end < now - KEPT) this.notes = this.notes.filter(note => !(note.end < now - KEPT));
    for (const marks of [this.beats, this.chords]) while (marks[0]?.time < now - KEPT) marks.shift();
  }

  draw() {
    const { canvas, pen } = this, scale = devicePixelRatio, width = canvas.clientWidth, height = canvas.clientHeight, now = seconds();
    if (canvas.width !== Math.round(width * scale) || canvas.height !== Math.round(height * scale)) {
      canvas.width = Math.round(width * scale);
      canvas.height = Math.round(height * scale);
    }
    this.forget(now);
    const pitches = this.notes.filter(note => note.part !== DRUMS).map(note => note.pitch);
    const wanted = [Math.min(36, ...pitches) - 2, Math.max(80, ...pitches) + 2];
    const [low, high] = this.range = this.range.map((edge, n) => edge + (wanted[n] - edge) / 6);
    const edge = width - 28, row = (height - TOP - 26) / (high - low);
    const x = time => edge - (now - time) * SPEED, y = pitch => TOP + 8 + (high - pitch) * row;
    pen.setTransform(scale, 0, 0, scale, 0, 0);
    pen.clearRect(0, 0, width, height);
    pen.font = "10px system-ui, sans-serif";
    for (let pitch = Math.ceil(low / 12) * 12; pitch < high; pitch += 12) {
      pen.fillStyle = this.ink.raised;
      pen.fillRect(0, y(pitch), edge, 1);
      pen.fillStyle = this.ink.dim;
      if (12 * row > 11 || pitch === 60) pen.fillText(`C${pitch / 12 - 1}`, edge + 6, y(pitch) + 3);
    }
    for (const { time, place } of this.beats) {
      pen.fillStyle = place === 1 ? this.ink.line : this.ink.raised;
      pen.fillRect(x(time), place === 1 ? 0 : TOP, place === 1 ? 1.5 : 1, height);
    }
    pen.font = CHORD_FONT;
    pen.fillStyle = this.ink.full;
    for (const { name, time, line } of this.chords) pen.fillText(name, x(time) + 3, 2 + LINE * (line + 1));
    pen.font = NOTE_FONT;
    pen.fillStyle = this.colours[MELODY];
    pen.lineCap = pen.lineJoin = "round";
    for (const { part, pitch, name, points, end = now } of this.notes) {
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
      if (name && x(points[0][0]) < edge - 14) pen.fillText(name, x(points[0][0]) - 2, y(pitch) - pen.lineWidth / 2 - 3);
    }
  }
}
