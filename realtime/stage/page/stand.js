// The music stand shows the chord, the key, the tempo and the beat of the present tune, and nothing of an earlier one.

import { symbolParts } from "./chart-sheet.js";
import { byId, make, signs } from "./dom.js";

const LONGEST_BEAT = 2500; // After so many milliseconds with no beat and no chord, a count is over.

const write = (element, name) => element.replaceChildren(...symbolParts(name));

function beatsIn(metre) {
  const [above, below] = metre.split("/").map(Number);
  return below >= 8 && above > 3 && above % 3 === 0 ? above / 3 : above;
}

export class Stand {
  prompt = "Play or sing";
  groove = ""; // It outlasts a tune, because Sideman reports it only when it changes.
  tune = {};

  constructor() {
    byId("numerals").checked = localStorage.numerals === "true";
    byId("numerals").onchange = () => { localStorage.numerals = byId("numerals").checked; this.show(); };
  }

  clear() {
    this.tune = {};
    this.show();
  }

  beat(place, metre, tempo) { this.pulse({ place, beats: beatsIn(metre), tempo: `${Math.round(tempo)} · ${metre}` }); }

  tap(count, metre, tempo) {
    const beats = metre ? beatsIn(metre) : count, tapsToABeat = metre && count > beats && metre.endsWith("/8") ? 3 : 1;
    const place = Math.floor((count - 1) / tapsToABeat) % beats + 1;
    this.pulse({ count, place, beats, tempo: metre ? `${Math.round(tempo)} · ${metre}` : this.tune.symbol && this.tune.tempo });
    clearTimeout(this.nextTap);
    this.nextTap = setTimeout(() => this.show({ count: 0 }), tempo ? 1.7 * 60000 / tempo : LONGEST_BEAT);
  }

  pulse(news) {
    this.show(news);
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => { if (!this.tune.symbol) this.clear(); }, LONGEST_BEAT);
  }

  show(news) {
    const { symbol, numeral, key = "", symbols = [], numerals = [], count, place, beats = 0, tempo } = Object.assign(this.tune, news);
    const roman = byId("numerals").checked, [first = "", ...others] = symbol ? (roman ? numerals : symbols).filter(Boolean) : [];
    byId("chord").className = symbol ? "" : count ? "counting" : "resting";
    if (symbol) write(byId("chord"), (roman && numeral) || symbol);
    else byId("chord").textContent = count || this.prompt;
    write(byId("next"), first);
    byId("others").textContent = others.length ? `or ${others.map(signs).join(", ")}` : "";
    byId("key").textContent = signs(key) || "–";
    byId("tempo").textContent = tempo || "–";
    byId("groove").textContent = (symbol && this.groove) || "–";
    byId("beats").classList.toggle("tapped", Boolean(count));
    byId("beats").replaceChildren(...Array.from({ length: beats }, (_, n) => make("i", { className: n + 1 === place ? "on" : "" })));
  }
}
