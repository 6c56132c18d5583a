// The page's instruments. They take MIDI messages on the band's own channels, and the player's on a part of their own.

import { SAMPLED_DRUMS, sampleOf } from "./samples.js";

export const MELODY = 0, CHORDS = 1, BASS = 2, DRUMS = 9, PLAYER = 16;
const MOST_VOICES = 24; // in a part
const SUSTAIN = 64;
export const USUAL_VOLUME = 100;
const SAMPLE_GAIN = 3.2, SAMPLE_STOP = .06; // The first makes a sample as loud as a voice. The second is in seconds.
const MOST_PLAYED = [24, 25, 32]; // These are fetched beforehand, besides the piano, the bass and the drums.

// These are the player's choices, by part. A program here takes the place of the pattern's.
export const mix = { volumes: {}, instruments: {}, sampled: false };

// Partials, and then seconds: to rise, to fade at middle C (none for a held sound), and to stop.
// The filter opens to so many times the pitch at full velocity, and closes as the note fades.
const VOICES = {
  piano: { partials: [1, .62, .34, .26, .13, .11, .04, .05, .02, .015], rise: .003, fade: 1.1, stop: .07, open: 14, detune: 2.5, gain: .3 },
  tines: { partials: [1, .2, .06, .14, .01, 0, .03], rise: .003, fade: 1.4, stop: .06, open: 10, detune: 4, gain: .3 },
  guitar: { partials: [1, .75, .5, .22, .1, .16, .12, .05, .04], rise: .002, fade: .6, stop: .05, open: 11, detune: 1.5, gain: .3 },
  lead: { partials: [1, .5, .55, .2, .25, .1, .1, .04], rise: .004, fade: 1.8, stop: .05, open: 9, detune: 3, gain: .26 },
  strings: { partials: [1, .5, .33, .25, .2, .16, .14, .12, .1, .09], rise: .12, stop: .25, open: 5, detune: 8, gain: .12 },
  organ: { partials: [1, .7, .45, .35, 0, .2, 0, .18], rise: .012, stop: .04, open: 9, detune: 2, gain: .13 },
  brass: { partials: [1, .8, .65, .5, .35, .22, .14, .08], rise: .025, stop: .04, open: 6, detune: 3, gain: .15 },
  bass: { partials: [1, .62, .3, .16, .08, .04], rise: .005, fade: .55, stop: .04, open: 9, detune: 0, gain: .46 },
};

const gainOf = part => ((mix.volumes[part] ?? USUAL_VOLUME) / USUAL_VOLUME) ** 2; // This is General MIDI's law.
const programOf = part => mix.instruments[part.like] ?? part.program;

function voiceOf(part, program) {
  if (program >= 40 && program < 56) return VOICES.strings;
  if ((part === BASS && !(BASS in mix.instruments)) || (program >= 32 && program < 40)) return VOICES.bass;
  if (program >= 56) return program < 72 ? VOICES.brass : VOICES.strings;
  if (program >= 24) return part === MELODY ? VOICES.lead : VOICES.guitar;
  return program >= 16 ? VOICES.organ : program >= 4 ? VOICES.tines : VOICES.piano;
}

// By General MIDI note: a falling tone [from Hz, to Hz, seconds, gain], and filtered noise [type, Hz, seconds, gain].
const KIT = {
  36: { tone: [130, 46, .09, 1.1] },
  37: { tone: [900, 480, .012, .3], noise: ["bandpass", 2400, .012, .6] },
  38: { tone: [240, 170, .04, .4], noise: ["highpass", 1500, .055, .42] },
  39: { noise: ["bandpass", 1300, .05, .9] },
  42: { noise: ["highpass", 8000, .016, .26] },
  43: { tone: [115, 66, .13, .75] },
  44: { noise: ["highpass", 6500, .012, .2] },
  45: { tone: [150, 88, .1, .7] },
  46: { noise: ["highpass", 7000, .11, .2] },
  49: { noise: ["highpass", 4500, .45, .22] },
  50: { tone: [240, 150, .08, .6] },
  51: { tone: [5200, 5150, .12, .012], noise: ["bandpass", 8500, .17, .2] },
  54: { noise: ["bandpass", 9000, .05, .35] },
  56: { tone: [810, 790, .06, .25] },
  70: { noise: ["highpass", 6000, .022, .13] },
  76: { tone: [1300, 1250, .02, .5] },
  77: { tone: [900, 870, .02, .5] },
};

export class Sound {
  constructor() {
    const audio = this.audio = new AudioContext({ latencyHint: "interactive" });
    this.parts = new Map();
    this.waves = new Map();
    this.noise = this.noiseBuffer(2, () => 1);
    this.dry = new GainNode(audio, { gain: .6 });
    this.meter = new AnalyserNode(audio, { fftSize: 1024 });
    const room = new ConvolverNode(audio, { buffer: this.noiseBuffer(1.4, time => Math.exp(-4.5 * time)) });
    const ceiling = Float32Array.from({ length: 1025 }, (_, n) => Math.tanh(n / 256 - 2)); // a compressor would add 6 ms
    const limiter = new GainNode(audio, { gain: .5 });
    this.dry.connect(limiter);
    this.dry.connect(new BiquadFilterNode(audio, { type: "bandpass", frequency: 1200, Q: .4 })).connect(room)
      .connect(new GainNode(audio, { gain: .35 })).connect(limiter);
    limiter.connect(new WaveShaperNode(audio, { curve: ceiling })).connect(this.meter).connect(audio.destination);
  }

  get latency() { return this.audio.baseLatency + (this.audio.outputLatency || 0); }

  get level() {
    const samples = new Float32Array(this.meter.fftSize);
    this.meter.getFloatTimeDomainData(samples);
    return samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0);
  }

  // `bend` is in semitones, and `like` is the part whose instrument the player borrows. `when` is a time on the audio clock.
  play(name, [status, number, value], bend = 0, like = name, when = 0) {
    const part = this.part(name), kind = status & 0xf0, now = Math.max(when, this.audio.currentTime);
    if (part.like !== like) this.fade(Object.assign(part, { like }));
    if (kind === 0xc0) this.prepare(Object.assign(part, { program: number }));
    else if (kind === 0xe0) part.bend.offset.setTargetAtTime(100 * bend, now, .006);
    else if (kind === 0xb0 && number === SUSTAIN) this.pedal(part, value >= 64, now);
    else if (kind === 0x80 || (kind === 0x90 && !value)) this.lift(part, number, now);
    else if (kind !== 0x90 || (this.audio.state !== "running" && !navigator.userActivation?.isActive)) return;
    else if (name === DRUMS) this.hit(number, value / 127, now);
    else this.strike(part, number, value / 127, now);
  }

  // Takes up a change of the mix. Its volumes act on the notes that are ringing, and its instruments on the next ones.
  remix() {
    for (const name of [CHORDS, BASS, DRUMS, PLAYER]) this.part(name);
    for (const part of this.parts.values()) {
      this.fade(part);
      this.prepare(part);
    }
    if (mix.sampled) for (const program of MOST_PLAYED) sampleOf(program, 0);
  }

  fade(part) { part.fader.gain.setTargetAtTime(gainOf(part.like), this.audio.currentTime, .01); }

  prepare(part) { this.sample(part, 0); }

  // There is no sample until its instrument has been fetched, and meanwhile the page's own voice plays.
  sample(part, pitch) { return mix.sampled && sampleOf(programOf(part) + (part.like === DRUMS) * SAMPLED_DRUMS, pitch); }

  hush() {
    for (const part of this.parts.values()) {
      part.pedal = false;
      part.bend.offset.setTargetAtTime(0, this.audio.currentTime, .05);
      for (const pitch of [...part.notes.keys()]) this.stop(part, pitch);
    }
  }

  part(name) {
    if (!this.parts.has(name)) {
      const bend = new ConstantSourceNode(this.audio, { offset: 0 });
      const out = new StereoPannerNode(this.audio, { pan: name === CHORDS ? -.2 : name === BASS ? 0 : .12 });
      const like = name === PLAYER ? MELODY : name, fader = new GainNode(this.audio, { gain: gainOf(like) });
      bend.start();
      out.connect(new GainNode(this.audio, { gain: name === CHORDS ? .72 : 1.15 })).connect(fader).connect(this.dry);
      this.parts.set(name, { bend, out, fader, like, program: name === BASS ? 33 : 0, notes: new Map(), pedal: false });
    }
    return this.parts.get(name);
  }

  strike(part, pitch, force, now) {
    this.stop(part, pitch, now);
    if (part.notes.size >= MOST_VOICES) this.stop(part, part.notes.keys().next().value);
    const sample = this.sample(part, pitch), voice = voiceOf(part.like, programOf(part));
    const { sources, last, stop } = sample ? this.replay(sample, pitch, force, now) : this.synthesize(voice, pitch, force, now);
    const damper = last.connect(new GainNode(this.audio));
    for (const source of sources) {
      part.bend.connect(source.detune);
      source.onended = () => { part.bend.disconnect(source.detune); damper.disconnect(); };
      source.start(now);
    }
    damper.connect(part.out);
    part.notes.set(pitch, { sources, damper, stop, start: now, down: true });
  }

  // A sample's loop is level, so a note that fades is faded here. A soft note is duller, as well as quieter.
  replay({ buffer, pitch: recorded, loop, fade }, pitch, force, now) {
    const { audio } = this, playbackRate = 2 ** ((pitch - recorded) / 12);
    const source = new AudioBufferSourceNode(audio, { buffer, playbackRate, loop: loop > 0, loopStart: loop, loopEnd: buffer.duration });
    const filter = new BiquadFilterNode(audio, { frequency: Math.min(2000 + 24000 * force ** 2, .45 * audio.sampleRate), Q: -3 });
    const gain = new GainNode(audio, { gain: SAMPLE_GAIN * force ** 1.6 });
    if (fade) gain.gain.setTargetAtTime(0, now + loop / playbackRate, fade);
    return { sources: [source], last: source.connect(filter).connect(gain), stop: SAMPLE_STOP };
  }

  synthesize(voice, pitch, force, now) {
    const { audio } = this, frequency = 440 * 2 ** ((pitch - 69) / 12);
    const gain = new GainNode(audio, { gain: 0 }), peak = voice.gain * force ** 1.6 * (voice.detune ? .6 : 1);
    const bright = Math.min(300 + frequency * voice.open * (.25 + force ** 2), 16000);
    const filter = new BiquadFilterNode(audio, { frequency: bright, Q: -3 });
    gain.gain.setValueAtTime(0, now).linearRampToValueAtTime(peak, now + voice.rise);
    if (voice.fade) {
      const fade = voice.fade * 2 ** ((60 - pitch) / 30);
      gain.gain.setTargetAtTime(peak * .45, now + voice.rise, fade / 7).setTargetAtTime(0, now + fade / 3, fade * 1.6);
      filter.frequency.setTargetAtTime(Math.min(frequency * 2.5, bright), now, fade / 2);
    }
    if (!this.waves.has(voice)) this.waves.set(voice, new PeriodicWave(audio, { imag: [0, ...voice.partials] }));
    const detunings = voice.detune ? [-voice.detune, voice.detune * .7] : [0];
    const sources = detunings.map(detune => new OscillatorNode(audio, { frequency, detune, periodicWave: this.waves.get(voice) }));
    for (const source of sources) source.connect(filter);
    return { sources, last: filter.connect(gain), stop: voice.stop };
  }

  lift(part, pitch, now) {
    if (!part.pedal) this.stop(part, pitch, now);
    else if (part.notes.has(pitch)) part.notes.get(pitch).down = false;
  }

  pedal(part, down, now) {
    part.pedal = down;
    for (const [pitch, note] of [...part.notes]) if (!down && !note.down) this.stop(part, pitch, now);
  }

  // A note that is scheduled may be stopped before it has begun, and is then never heard.
  stop(part, pitch, now = this.audio.currentTime) {
    const note = part.notes.get(pitch);
    if (!part.notes.delete(pitch)) return;
    if (now < note.start) return note.sources.forEach(source => source.stop(now));
    note.damper.gain.setTargetAtTime(0, now, note.stop);
    for (const source of note.sources) source.stop(now + 7 * note.stop);
  }

  hit(drum, force, now) {
    const { audio } = this, part = this.part(DRUMS), sample = this.sample(part, drum), { tone, noise } = KIT[drum] ?? KIT[37];
    if (sample?.pitch === drum) {
      const { sources: [source], last } = this.replay(sample, drum, force, now);
      last.connect(part.fader);
      source.onended = () => last.disconnect();
      return source.start(now);
    }
    const sound = (source, last, seconds, level) => {
      const gain = new GainNode(audio, { gain: level * force ** 1.5 });
      gain.gain.setTargetAtTime(0, now + .002, seconds);
      last.connect(gain).connect(part.fader);
      source.onended = () => gain.disconnect();
      source.start(now, ...source.buffer ? [Math.random()] : []);
      source.stop(now + 7 * seconds);
    };
    if (tone) {
      const skin = new OscillatorNode(audio, { frequency: tone[0] });
      skin.frequency.setTargetAtTime(tone[1], now, tone[2] / 3);
      sound(skin, skin, tone[2], tone[3]);
    }
    if (noise) {
      const source = new AudioBufferSourceNode(audio, { buffer: this.noise, loop: true });
      sound(source, source.connect(new BiquadFilterNode(audio, { type: noise[0], frequency: noise[1] })), noise[2], noise[3]);
    }
  }

  noiseBuffer(seconds, envelope) {
    const { sampleRate } = this.audio, length = Math.round(seconds * sampleRate);
    const buffer = new AudioBuffer({ length, sampleRate, numberOfChannels: 2 });
    for (const channel of [0, 1]) {
      buffer.copyToChannel(Float32Array.from({ length }, (_, n) => (2 * Math.random() - 1) * envelope(n / sampleRate)), channel);
    }
    return buffer;
  }
}
