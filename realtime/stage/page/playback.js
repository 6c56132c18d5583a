// Plays a take back on the page's instruments. It has its own set of them, so that the band's are left as they are.

import { announce } from "./news.js";
import { Sound } from "./sound.js";

const AHEAD = .15, TICK = 30; // Messages are placed so many seconds ahead, every so many milliseconds.
const FADING = 3000; // So many milliseconds after a stop its instruments are silent, and need no more work.
const isNote = ([status]) => status < 0xa0;

export class Playback {
  messages = [];
  ranges = new Map(); // This holds each part's range of pitch bend.

  // `onMove` is told the seconds as they pass, and `onStop` that they no longer do.
  constructor(onMove, onStop) { Object.assign(this, { onMove, onStop }); }

  // A browser lets sound start only in answer to a click, so this comes before any waiting.
  wake() {
    clearTimeout(this.resting);
    (this.sound ??= new Sound()).audio.resume();
  }

  play(messages, from = 0) {
    this.stop();
    this.wake();
    Object.assign(this, { messages, from, next: 0, zero: this.sound.audio.currentTime + AHEAD - from });
    this.timer = setInterval(() => this.tick(), TICK);
    announce("playback", true);
  }

  stop() {
    clearInterval(this.timer);
    clearTimeout(this.resting);
    this.sound?.hush();
    this.resting = setTimeout(() => this.sound?.audio.suspend(), FADING);
    announce("playback", false);
  }

  tick() {
    const now = this.sound.audio.currentTime - this.zero;
    for (; this.messages[this.next]?.[0] < now + AHEAD; this.next++) {
      const [time, data] = this.messages[this.next];
      if (!isNote(data) || (time >= this.from && (time > now - AHEAD || data[0] < 0x90))) this.send(data, this.zero + time);
    }
    this.onMove(Math.max(now, this.from));
    if (now < this.messages.at(-1)[0]) return;
    this.stop();
    this.onStop();
  }

  send(data, when) {
    const [status, number, value] = data, part = status & 15, kind = status & 0xf0;
    if (kind === 0xb0 && number === 6) this.ranges.set(part, value);
    const bend = kind === 0xe0 ? ((value << 7 | number) - 8192) / 8192 * (this.ranges.get(part) ?? 2) : 0;
    this.sound.play(part, data, bend, part, Math.max(when, 0));
  }
}
