// This is the view of the set lists. It shows them all or, with a name in its address, one of them.

import { openSong } from "./chart.js";
import { field, openDialog } from "./dialogs.js";
import { byId, make } from "./dom.js";
import { action, counted, facts, keepFresh, named, quoted, refill, songFacts } from "./lists.js";
import { on } from "./news.js";
import { attempt, report } from "./notices.js";
import { get, post } from "./requests.js";
import { go } from "./views.js";

const OFFERED = 8, PREVIEWED = 6; // So many songs are offered for adding, and named beside a list's name.
const STEPPING = "To step through them by a pedal, give one to “Next song” in Settings, under “Pedals and pads”.";
let name, titles = [], saving = Promise.resolve(), refresh;

const save = (name, titles, before) => post("sets/save", { name, titles, before });

export async function addToSet({ name, titles }, title) {
  await save(name, [...titles, title], titles);
  report(`Added ${quoted(title)} to ${quoted(name)}`, () => save(name, titles, [...titles, title]));
}

// Changes wait their turn, so that two quick clicks do not look like two tabs.
function change(edit, news) {
  const list = name;
  const work = saving.then(async () => {
    const before = titles, after = await edit(before);
    await save(list, after, before);
    if (name === list) titles = after;
    if (news) report(news, () => save(list, before, after));
  });
  saving = work.catch(() => {});
  refresh();
  return work;
}

async function play(title, list, place) {
  await openSong(title, list, place);
  go("play");
}

function row(song, place, { length }) {
  const { title } = song;
  const at = titles => titles[place] === title ? place : titles.indexOf(title);
  const without = titles => titles.filter((_, n) => n !== at(titles));
  const move = (sign, word, step, isLast) => Object.assign(action(sign, `Move ${title} ${word}`, () => (
    change(titles => at(titles) < 0 ? titles : without(titles).toSpliced(Math.max(at(titles) + step, 0), 0, title))
  ), "plain sign"), { disabled: isLast });
  const about = song.owner ? songFacts(song) : facts("No longer in the songbook");
  return make("li", {},
    make("span", { className: "number", ariaHidden: true }, place + 1),
    Object.assign(action(named(title, about), `Open ${title}`, () => play(title, name, place), "main"), { disabled: !song.owner }),
    move("↑", "up", -1, !place), move("↓", "down", 1, place === length - 1),
    action("✕", `Take ${title} out`, () => change(without, `Took ${quoted(title)} out`), "plain sign"));
}

function add(find) {
  byId("set-words").value = "";
  byId("set-words").focus();
  return change(async titles => [...titles, ...await find()]);
}

async function loadOne() {
  await saving;
  const list = name, text = byId("set-words").value.trim(), waited = saving;
  const [songs, found] = await Promise.all([get("sets/songs", { name }), text ? get("songs", { text, count: OFFERED }) : { songs: [] }]);
  if (list !== name || waited !== saving) return;
  if (!songs) return go("sets");
  titles = songs.map(song => song.title);
  const first = songs.findIndex(song => song.owner);
  Object.assign(byId("play-set"), { disabled: first < 0, onclick: () => attempt(() => play(titles[first], name, first)) });
  byId("set-name").textContent = name;
  byId("set-advice").textContent = songs.length ? `${counted(songs.length, "song")}. ${STEPPING}` : "This list is empty. Find a song below to add it.";
  byId("set-found-count").textContent = !text ? "" : found.total ? "Choose one. Enter adds the first." : `No title has ${quoted(text)} in it. Try fewer letters.`;
  refill(byId("set-songs"), songs, row);
  refill(byId("set-found"), found.songs, song => make("li", {},
    action([make("span", { className: "number" }, "+"), named(song.title, songFacts(song))], `Add ${song.title}`, () => add(() => [song.title]), "main")));
  showOne(true);
}

async function loadAll() {
  const sets = await get("sets");
  byId("set-count").textContent = sets.length ? "" : "A set list holds songs in the order of a gig or a lesson, and a pedal steps through it. Choose “New set list” to make one.";
  byId("set-count").classList.toggle("empty", !sets.length);
  refill(byId("set-lists"), sets, ({ name, titles }) => make("li", {},
    action(named(name, facts(counted(titles.length, "song"), titles.slice(0, PREVIEWED).join(", "))), `Open ${name}`, () => go("sets", { name }), "main")));
  showOne(false);
}

function showOne(isOne) {
  if (byId("one-set").hidden !== isOne) return;
  [byId("one-set").hidden, byId("all-sets").hidden] = [!isOne, isOne];
  (!isOne ? byId("new-set") : titles.length ? byId("play-set") : byId("set-words")).focus();
}

function askForName(heading, verb, value, act) {
  const input = make("input", { value, required: true, maxLength: 190 });
  openDialog(heading, [field("Name", input)], verb, async () => go("sets", { name: await act(input.value) }));
  input.select();
}

export function start() {
  on("view", (_, details) => name = details.name);
  refresh = keepFresh("sets", () => name === undefined ? loadAll() : loadOne());
  byId("new-set").onclick = () => askForName("New set list", "Make it", "", wanted => save(wanted, [], null));
  byId("rename-set").onclick = () => askForName("Rename the set list", "Rename", name, to => post("sets/rename", { name, to }));
  byId("delete-set").onclick = () => attempt(async () => {
    const list = name, before = titles;
    await save(list, null, before);
    report(`Deleted ${quoted(list)}`, () => save(list, before, null));
  });
  byId("set-words").oninput = refresh;
  byId("set-search").onsubmit = event => {
    event.preventDefault();
    const text = byId("set-words").value.trim();
    if (text) attempt(() => add(async () => {
      const { songs } = await get("songs", { text, count: 1 }); // The list may be a letter behind.
      if (!songs.length) throw new Error(`No title has ${quoted(text)} in it`);
      return [songs[0].title];
    }));
  };
}
