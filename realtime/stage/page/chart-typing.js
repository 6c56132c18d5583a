// This view takes a chart that is typed or pasted. It shows the chart as it grows, or each mistake where it is.

import { openSong } from "./chart.js";
import { rowsOf, Sheet } from "./chart-sheet.js";
import { byId, make, signs } from "./dom.js";
import { on } from "./news.js";
import { attempt, report } from "./notices.js";
import { post } from "./requests.js";

const PAUSE = 200; // milliseconds after a key
const EXAMPLE = "Evening Waltz\nKey: G, 3/4, 96 bpm\n\n[A]\n|: G | Em | Am7 / D7 |1. D7 :|2. G |\n\n[B]\n| C | G/B | A7 | D7 |";
const HELP = "Type the title, and then the bars: | C | Am | Dm G7 | C |. Use |: and :| for a repeat, 1. and 2. for endings, and [A] for a section.";

const text = make("textarea", { id: "typed", placeholder: EXAMPLE, spellcheck: false, autocapitalize: "off", oninput: typed });
const marks = make("div", { ariaHidden: true }), verdict = make("p", { id: "verdict", role: "status" }), list = make("ul", { id: "mistakes" });
const preview = new Sheet(), save = make("button", { className: "loud", disabled: true, onclick: () => attempt(add) }, "Save and play");
let timer;

// A column counts characters, where JavaScript counts the halves of some.
function rangeOf({ line, column, length }) {
  const lines = text.value.split("\n"), letters = [...lines[line - 1] ?? ""];
  const before = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  return [column - 1, column - 1 + length].map(count => before + letters.slice(0, count).join("").length);
}

// The marks are in a copy of the text, which lies under it and gives it its height.
function underline(ranges) {
  let done = 0;
  marks.replaceChildren();
  for (const [start, end] of ranges) {
    if (start >= done) marks.append(text.value.slice(done, start), make("mark", {}, text.value.slice(start, done = end)));
  }
  marks.append(`${text.value.slice(done)}\n`);
}

function item(mistake) {
  const onclick = () => { text.focus(); text.setSelectionRange(...rangeOf(mistake)); };
  return make("li", {}, make("button", { onclick }, make("b", {}, `Line ${mistake.line}, column ${mistake.column}:`), ` ${mistake.text}`));
}

function show({ chart, mistakes }) {
  const placed = mistakes.filter(mistake => mistake.line);
  underline(placed.map(rangeOf));
  list.replaceChildren(...placed.map(item));
  if (chart || !mistakes.length) preview.draw(chart ? rowsOf(chart) : []); // A half-typed chord does not take the chart away.
  preview.element.classList.toggle("stale", !chart);
  text.ariaInvalid = placed.length > 0;
  save.disabled = !chart;
  if (chart) verdict.textContent = `${chart.title}, in ${signs(chart.keys[0])}, at ${chart.tempo} beats a minute`;
  else if (placed.length) verdict.textContent = placed.length > 1 ? `There are ${placed.length} mistakes` : "There is a mistake";
  else verdict.textContent = mistakes.length ? `This is no chart yet: ${mistakes[0].text}` : "Your chart appears here as you type.";
}

async function check() {
  const asked = text.value, nothing = error => ({ mistakes: error ? [{ text: error.message }] : [] });
  const found = asked.trim() ? await post("typed/check", { text: asked }).catch(nothing) : nothing();
  if (asked === text.value) show(found);
}

function typed() {
  sessionStorage.chart = text.value;
  underline([]);
  clearTimeout(timer);
  timer = setTimeout(check, PAUSE);
}

async function add() {
  const title = await post("songs/typed", { text: text.value });
  text.value = "";
  typed();
  await openSong(title);
  report(`${title} is in your songbook`);
}

export function startTyping() {
  const help = make("p", { id: "typing-help", className: "hint" }, HELP);
  text.value = sessionStorage.chart ?? "";
  text.setAttribute("aria-describedby", "typing-help verdict");
  byId("write").append(
    make("div", {}, make("h2", {}, make("label", { htmlFor: "typed" }, "Type a chart")), help, make("div", { id: "pad" }, marks, text), list),
    make("div", {}, make("div", { id: "outcome" }, verdict, save), preview.element));
  on("view", name => {
    if (name !== "write") return;
    text.focus();
    check();
  });
}
