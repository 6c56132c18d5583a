// A sheet draws rows of bars as a chart does. If its chords can be tapped, the arrow keys go from one to another.

import { make, signs } from "./dom.js";

const ACROSS = 4;
const CROWDED = 5; // On a phone, a bar takes two lines if it has several chords and they are wider than this.
const SMALL = .58, GAP = .3; // These are shares of a root's size: of the rest of its symbol, and of the space after that.
const ruler = document.createElement("canvas").getContext("2d");

const partsOf = symbol => signs(symbol).match(/^([A-G]|[♭♯]?[IViv]+|)([♭♯]*)(.*?)(\/[A-G].*)?$/).slice(1);

export function symbolParts(symbol) {
  const [root, sign, kind, bass] = partsOf(symbol);
  return [root, sign && make("sup", {}, sign), kind && make("small", {}, kind), bass && make("sub", {}, bass)].filter(Boolean);
}

// Returns the width of a bar's symbols, in the size of their roots, so that a crowded bar can be given smaller ones.
function widthOf(symbols, font) {
  ruler.font = font;
  const widths = symbols.map(partsOf).map(([root, ...rest]) => ruler.measureText(root).width + SMALL * ruler.measureText(rest.join("")).width);
  return widths.reduce((sum, width) => sum + width / 100 + GAP, 0);
}

function signsOf(bar) {
  return [
    bar.is_pickup ? "Pickup" : `Bar ${bar.number}`, bar.section && `section ${bar.section}`, bar.showsMetre && `in ${bar.metre}`,
    bar.opens && "a repeat starts", bar.endings?.length && `ending ${bar.endings.join(" and ")}`, bar.closes && `play ${bar.closes} times in all`,
  ].filter(Boolean).join(", ");
}

// Returns the rows of a song's chart, with its chords so many semitones up or else as numerals.
export function rowsOf(chart, up = 0, numerals = false) {
  const name = chord => chord ? (numerals ? chord.numeral : chord.symbols[up]) : "N.C.";
  let number = 0;
  return chart.rows.map(row => row.map(bar => ({
    ...bar, number: bar.is_pickup ? 0 : ++number, chords: bar.chords.map(([beat, chord]) => [beat, name(chart.chords[chord])]),
  })));
}

export class Sheet {
  bars = [];

  // `onTap` is given a bar, and the beat of the chord that was tapped.
  constructor(onTap) {
    this.onTap = onTap;
    this.element = make("div", { className: "sheet", onkeydown: event => this.move(event) });
    new ResizeObserver(() => this.turn()).observe(this.element);
  }

  get buttons() { return [...this.element.querySelectorAll("button")]; }

  draw(rows, isWhole = true) {
    const focused = this.element.contains(document.activeElement), { fontFamily } = getComputedStyle(this.element);
    this.font = `700 100px ${fontFamily || "sans-serif"}`;
    this.bars = rows.flat();
    this.bars.forEach((bar, index) => {
      const before = this.bars[index - 1], after = this.bars[index + 1];
      bar.showsMetre = bar.is_pickup ? false : !before || before.is_pickup || before.metre !== bar.metre;
      bar.line = bar.closes ? "closes" : !after && isWhole ? "last" : typeof after?.section === "string" && !bar.is_pickup ? "double" : "";
      bar.isSame = bar.column > 0 && bar.chords.length === 1 && String(before?.chords) === String(bar.chords) && !bar.in_ending;
    });
    this.element.classList.toggle("has-pickup", Boolean(this.bars[0]?.is_pickup));
    this.element.style.setProperty("--rows", rows.length);
    this.element.replaceChildren(...rows.map(row => make("div", { className: "row" }, ...row.map(bar => this.drawBar(bar)))));
    const stop = this.buttons.find(button => button.dataset.at === this.stop) ?? this.buttons[0];
    if (stop) stop.tabIndex = 0;
    if (focused) stop?.focus({ preventScroll: true });
  }

  drawBar(bar) {
    const mark = (className, ...text) => make("span", { className, ariaHidden: true }, ...text);
    const wide = widthOf(bar.chords.map(([, symbol]) => symbol), this.font), isCrowded = bar.chords.length > 2 && wide > CROWDED;
    const classes = ["bar", bar.line, bar.opens && "opens", bar.is_pickup && "pickup", bar.in_ending && "ending", isCrowded && "crowded"];
    const heading = mark("above",
      bar.section && mark("section", bar.section), bar.endings?.length > 0 && mark("volta", `${bar.endings.join(". ")}.`),
      bar.column === 0 && bar.number > 1 && !bar.section && mark("bar-number", bar.number), bar.closes > 2 && mark("times", `×${bar.closes}`));
    const metre = bar.showsMetre && mark("metre", ...bar.metre.split("/").map(number => make("b", {}, number)));
    const chords = make("span", { className: "chords" }, ...bar.chords.map((_, index) => this.drawChord(bar, index)));
    bar.element = make("div", { className: classes.filter(Boolean).join(" "), role: "group", ariaLabel: signsOf(bar) }, heading, metre, chords);
    bar.element.style.gridColumn = bar.column + 2;
    bar.element.style.setProperty("--wide", wide);
    return bar.element;
  }

  drawChord(bar, index) {
    const [beat, symbol] = bar.chords[index], until = bar.chords[index + 1]?.[0] ?? bar.beats;
    const shown = bar.isSame ? [make("i", { className: "same" }), make("span", { className: "unseen" }, signs(symbol))] : symbolParts(symbol);
    const chord = make(this.onTap ? "button" : "span", { className: symbol === "N.C." ? "chord silent" : "chord" }, ...shown);
    chord.style.flexGrow = until - beat;
    if (!this.onTap) return chord;
    chord.dataset.at = `${bar.number} ${beat}`;
    const ariaLabel = `${signs(symbol)}, ${bar.is_pickup ? "pickup" : `bar ${bar.number}`}${beat ? `, beat ${beat + 1}` : ""}`;
    const onclick = () => { this.stopAt(chord); this.onTap(bar, beat); };
    return Object.assign(chord, { ariaLabel, tabIndex: -1, onfocus: () => this.stopAt(chord), onclick });
  }

  // Tab stops at only one of the chords, which is the last that was tapped or had the focus.
  stopAt(chord) {
    for (const button of this.buttons) button.tabIndex = button === chord ? 0 : -1;
    this.stop = chord.dataset.at;
  }

  focus() { this.buttons.find(button => !button.tabIndex)?.focus(); }

  move(event) {
    const { buttons } = this, at = buttons.indexOf(event.target), row = event.target.closest(".row");
    const { column } = this.bars.find(bar => bar.element.contains(event.target)) ?? {};
    const nearest = other => other && (this.bars.find(bar => bar.element.parentElement === other && bar.column >= column)?.element ?? other.lastChild);
    const target = {
      ArrowLeft: () => buttons[at - 1], ArrowRight: () => buttons[at + 1], Home: () => buttons[0], End: () => buttons.at(-1),
      ArrowUp: () => nearest(row.previousSibling)?.querySelector("button"), ArrowDown: () => nearest(row.nextSibling)?.querySelector("button"),
    }[event.key];
    if (!target || at < 0) return;
    event.preventDefault();
    target()?.focus();
  }

  barAt(beat) { return this.bars.find(bar => bar.starts.some(start => start <= beat && beat < start + bar.beats)); }

  // Lights a bar, or none.
  light(bar) {
    if (bar?.element.ariaCurrent) return;
    for (const each of this.bars) each.element.ariaCurrent = each === bar ? "location" : null;
    this.turn();
  }

  // Turns to the bar that is lit, so that the row after it can be read too.
  turn() {
    const row = this.element.querySelector("[aria-current]")?.parentElement, { scrollTop, clientHeight } = this.element;
    if (!row || (row.offsetTop >= scrollTop && row.offsetTop + 2 * row.offsetHeight <= scrollTop + clientHeight + 1)) return;
    this.element.scrollTop = row.offsetTop - (clientHeight > 3.5 * row.offsetHeight ? row.offsetHeight : 0);
  }

  mark(className, test) { for (const bar of this.bars) bar.element.classList.toggle(className, Boolean(test(bar))); }
}

export const inRows = bars => Array.from({ length: Math.ceil(bars.length / ACROSS) }, (_, row) =>
  bars.slice(row * ACROSS, (row + 1) * ACROSS).map((bar, column) => ({ ...bar, column })));
