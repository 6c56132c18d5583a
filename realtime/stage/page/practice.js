// These are the tools for practice. They show the plan that Sideman reports, and never one of their own.

import { sheet, shifts, shiftTo, stand } from "./chart.js";
import { byId, capital, make, signs } from "./dom.js";
import { on } from "./news.js";
import { attempt, report } from "./notices.js";
import { post } from "./requests.js";

const SLOWEST = 20, FASTEST = 360, NUDGE = 4; // beats a minute
const FASTER = [[0, "Same tempo"], [2, "2 faster"], [4, "4 faster"], [8, "8 faster"], [12, "12 faster"], [-4, "4 slower"]];
const UP = [[0, "Same key"], [1, "Up a semitone"], [2, "Up a tone"], [3, "Up a minor third"], [5, "Up a fourth"], [7, "Up a fifth"], [-1, "Down a semitone"], [-2, "Down a tone"]];

const tools = {};
let order, isPlaying = false, picking = null; // That is the button that waits for a bar to be tapped.

const tempo = () => Math.round(stand.status.settings.tempo ?? stand.chart.tempo);

// A change counts at once, so that another one made before Sideman answers does not take it back.
const replan = change => order("plan", JSON.stringify(Object.assign(stand.status.plan, change)));
const set = change => order("song-settings", JSON.stringify(Object.assign(stand.status.song_settings, change)));

function setTempo(wanted) {
  if (wanted) set({ tempo: String(stand.status.settings.tempo = Math.min(Math.max(Math.round(wanted), SLOWEST), FASTEST)) });
  tools.tempo.value = tempo();
}

// A bar in a repeat is played more than once, so the loop is the shortest way from one bar to the other.
function shortestLoop(one, other) {
  const ways = (from, to) => from.starts.flatMap(first => to.starts.filter(last => last >= first).map(last => [first, last]));
  const [from, to] = [one, other].sort((a, b) => a.number - b.number);
  return ways(from, to).sort((a, b) => a[1] - a[0] - (b[1] - b[0]))[0].map(beat => Math.max(beat, 0));
}

function pick(button, prompt = "", take = null) {
  [picking, stand.takeTap] = [button, take];
  tools.prompt.textContent = prompt;
  show();
  if (take) sheet.focus();
}

function picked(change) {
  replan(change);
  pick(null);
  tools.play.focus();
}

function pickStart() {
  const { loop } = stand.status.plan, isInLoop = start => loop && loop[0] <= start && start <= loop[1];
  pick(tools.start, "Tap the bar to start at", bar => picked({ start: Math.max(bar.starts.find(isInLoop) ?? bar.starts[0], 0) }));
}

function pickLoop() {
  pick(tools.loop, "Tap the first bar of the loop", first => {
    pick(tools.loop, "Tap its last bar", last => picked({ loop: shortestLoop(first, last), start: null }));
    sheet.mark("looped", bar => bar.number === first.number);
  });
}

function hearTune() {
  replan({ tune: !stand.status.plan.tune });
  if (stand.status.plan.tune && !isPlaying) order("start");
}

async function remember() {
  const { chart: { title, remembered }, status: { settings: { pattern } } } = stand;
  const own = { ...pattern !== "auto" && { pattern }, tempo: String(tempo()), key: tools.key.value };
  const change = (before, after) => post("songs/remember", { title, before, settings: { pattern: "", tempo: "", key: "", ...after } });
  await change(remembered, own);
  report(`${title} remembers its tempo, key and pattern`, () => change(own, remembered));
}

function fill(select, choices, chosen) {
  if (String(choices) !== select.dataset.choices) select.replaceChildren(...choices.map(([value, text]) => make("option", { value }, text)));
  select.dataset.choices = String(choices);
  select.value = chosen;
}

function show() {
  const { chart, status: { plan, settings, choices } } = stand, isOn = Boolean(chart && plan);
  tools.practise.hidden = !chart;
  tools.practise.ariaPressed = isOn;
  byId("practice").hidden = !isOn;
  if (!isOn && picking) return pick(null);
  const isLooped = start => plan.loop[0] < start + 1 && start <= plan.loop[1];
  sheet.mark("looped", bar => isOn && plan.loop && bar.starts.some(start => isLooped(Math.max(start, 0))));
  const first = isOn && plan.start !== null && sheet.barAt(plan.start);
  sheet.mark("start", bar => bar === first);
  if (!isOn) return;
  const numbers = [...new Set(plan.loop?.map(beat => sheet.barAt(beat)?.number))];
  tools.play.textContent = isPlaying ? "Stop" : "Play";
  tools.loop.textContent = plan.loop ? `Loop ${numbers.join("–")}` : "Loop bars";
  tools.start.textContent = first ? `Start at ${first.number}` : "Start at";
  tools.loop.ariaPressed = Boolean(plan.loop) || picking === tools.loop;
  tools.start.ariaPressed = Boolean(first) || picking === tools.start;
  tools.tune.hidden = !chart.has_melody;
  tools.tune.ariaPressed = plan.tune;
  tools.remember.hidden = !chart.owner;
  if (document.activeElement !== tools.tempo) tools.tempo.value = tempo();
  const shown = (_, up) => [chart.keys[up], signs(chart.keys[(up + 24 + Number(settings.transpose)) % 12])];
  fill(tools.key, chart.keys.map(shown), chart.keys[settings.key ? shiftTo(settings.key) : 0]);
  fill(tools.pattern, choices.pattern.map(name => [name, name === "auto" ? "Any pattern" : capital(name)]), settings.pattern);
  fill(tools.faster, FASTER, plan.faster);
  fill(tools.up, UP, plan.up);
}

export function start(stage) {
  ({ order } = stage);
  const button = (text, act, more) => make("button", { onclick: () => attempt(act), ...more }, text);
  const select = (ariaLabel, act) => make("select", { ariaLabel, onchange: ({ target }) => act(target.value) });
  const toggle = (name, begin) => () => picking === tools[name] ? pick(null) : stand.status.plan[name] === null ? begin() : picked({ [name]: null });
  const group = (className, title, ...children) => make("div", { className, role: "group", ariaLabel: title }, make("span", { className: "label", ariaHidden: true }, title), ...children);
  Object.assign(tools, {
    practise: button("Practise", () => post("chart/practise", stand.status.plan ? {} : { key: stand.chart.keys[shifts().shift] }), { hidden: true }),
    play: button("Play", () => order(isPlaying ? "end" : "start"), { className: "loud" }),
    tune: button("Hear the tune", hearTune),
    loop: button("Loop bars", toggle("loop", pickLoop)),
    start: button("Start at", toggle("start", pickStart)),
    tempo: make("input", { type: "number", ariaLabel: "Tempo", min: SLOWEST, max: FASTEST, onchange: ({ target }) => setTempo(target.valueAsNumber) }),
    key: select("Key", key => set({ key })),
    pattern: select("Pattern", pattern => set({ pattern })),
    faster: select("Tempo of each round", faster => replan({ faster: Number(faster) })),
    up: select("Key of each round", up => replan({ up: Number(up) })),
    remember: button("Remember", remember, { title: "Have the song remember this tempo, key and pattern" }),
    prompt: make("p", { id: "prompt", role: "status" }),
  });
  const nudge = (text, ariaLabel, by) => button(text, () => setTempo(tempo() + by), { ariaLabel });
  byId("song").append(tools.practise);
  Object.assign(byId("practice"), { role: "group", ariaLabel: "Practice" }).append(
    tools.prompt, make("div", { className: "actions" }, tools.play, tools.tune, tools.loop, tools.start),
    group("tempo", "Tempo and key", nudge("−", "Slower", -NUDGE), tools.tempo, nudge("+", "Faster", NUDGE), tools.key),
    group("rounds", "Each round", tools.faster, tools.up), group("own", "The band", tools.pattern, tools.remember));
  on("song", title => { isPlaying = title !== undefined; show(); });
  on("status", show);
  on("drawn", show);
}
