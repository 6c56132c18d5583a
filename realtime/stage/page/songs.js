// This is the songbook's view, where songs are searched, opened and looked after.

import { startAdding } from "./adding.js";
import { openSong } from "./chart.js";
import { field, openDialog } from "./dialogs.js";
import { byId, capital, make, signs } from "./dom.js";
import { action, counted, downloads, fillBin, keepFresh, named, quoted, refill, songFacts } from "./lists.js";
import { on } from "./news.js";
import { attempt, report } from "./notices.js";
import { get, post } from "./requests.js";
import { addToSet } from "./sets.js";
import { go } from "./views.js";

const AT_ONCE = 40; // songs
const WARMING = 500; // So many milliseconds after the page is ready, the workshop is made to load the songbook.
const BADGES = { yours: "Yours", copy: "Your copy", folder: "Folder" };
let count = AT_ONCE, choices = { pattern: [], key: [] }, endings = [];

const hasPointer = () => matchMedia("(hover: hover)").matches; // On a touch screen, focusing a field brings up a keyboard.
const isMinor = key => key.endsWith("minor");
const wanted = () => ({ text: byId("words").value, only_own: byId("only-own").ariaPressed === "true" });

async function play(title) {
  await openSong(title);
  go("play");
}

function advice({ text, only_own: onlyOwn }, total) {
  if (total) return `${counted(total, "song")}. ${text ? "Enter opens the first." : "Choose one. The band also knows those with a melody when you just play them."}`;
  if (text.trim() && onlyOwn) return `None of your own titles has ${quoted(text)} in it. Turn off Mine to search them all.`;
  const none = text.trim() ? `No title has ${quoted(text)} in it. Try fewer letters, or` : "You have no songs of your own yet. To add some,";
  return `${none} drop MusicXML, ABC, MIDI or iReal Pro files here, paste an iReal link, or type a chart.`;
}

async function load() {
  const asked = wanted(), [found, removed] = await Promise.all([get("songs", { ...asked, count }), asked.text ? [] : get("songs/removed")]);
  endings = found.endings;
  byId("song-count").textContent = advice(asked, found.total);
  byId("song-count").classList.toggle("empty", !found.total);
  byId("more-songs").hidden = found.total <= count;
  refill(byId("song-list"), found.songs, song => make("li", {},
    action(named(song.title, songFacts(song)), `Open ${song.title}`, () => play(song.title), "main"),
    BADGES[song.owner] && make("span", { className: "badge" }, BADGES[song.owner]),
    action("More", `More about ${song.title}`, () => showSong(song), "plain"),
  ));
  fillBin(byId("removed-songs"), removed, bringBack);
}

async function bringBack(id) { report(`${quoted(await post("songs/bring-back", { id }))} is back`); }

async function remove({ title, owner }) {
  const id = await post("songs/remove", { title });
  report(owner === "copy" ? `${quoted(title)} is as it came with Sideman` : `Removed ${quoted(title)}`, () => bringBack(id));
}

async function rename(title, to) {
  const renamed = await post("songs/rename", { title, to });
  report(`Renamed to ${quoted(renamed)}`, () => post("songs/rename", { title: renamed, to: title }));
}

function picker(name, usual, offered, chosen = "", title) {
  const values = [...new Set([...offered, chosen])].filter(value => value && value !== "auto");
  const options = values.map(value => make("option", { value, selected: value === chosen }, title(value)));
  return make("select", { name }, make("option", { value: "" }, usual), ...options);
}

async function showSong(song) {
  const sets = await get("sets").catch(() => []), isOwn = ["yours", "copy"].includes(song.owner);
  const title = make("input", { value: song.title, required: true, maxLength: 190 });
  const settings = [
    picker("pattern", "Auto", choices.pattern, song.settings.pattern, capital),
    make("input", { name: "tempo", inputMode: "decimal", placeholder: song.tempo, value: song.settings.tempo ?? "" }),
    picker("key", "As written", choices.key.filter(key => isMinor(key) === isMinor(song.key)), song.settings.key, signs),
  ];
  const closing = work => async () => { dialog.close(); await work(); };
  const setButtons = sets.map(set => action(set.name, `Add to ${set.name}`, closing(() => addToSet(set, song.title))));
  const removal = song.owner === "copy" ? "Restore the original" : "Remove";
  const dialog = openDialog(song.title, [
    isOwn && field("Title", title),
    make("div", { className: "columns" }, ...["Pattern", "Tempo", "Key"].map((label, n) => field(label, settings[n]))),
    sets.length > 0 && make("fieldset", {}, make("legend", { className: "label" }, "Add to a set list"), make("div", { className: "buttons" }, ...setButtons)),
    downloads(endings.filter(ending => !(song.is_chart && ending === "musicxml")), "songs/download", { title: song.title }),
  ], "Save", async () => {
    const changes = settings.map(({ name, value }) => [name, value.trim()]).filter(([name, value]) => value !== (song.settings[name] ?? ""));
    if (changes.length) await post("songs/remember", { title: song.title, settings: Object.fromEntries(changes), before: song.settings });
    for (const [name, value] of changes) song.settings[name] = value || undefined;
    if (title.value !== song.title) await rename(song.title, title.value);
  });
  if (!hasPointer()) Object.assign(dialog.querySelector("h2"), { tabIndex: -1 }).focus();
  if (isOwn) dialog.querySelector("footer").append(action(removal, removal, closing(() => remove(song)), "alarm apart"));
}

export function start() {
  const refresh = keepFresh("songs", load), search = () => { count = AT_ONCE; return refresh(); };
  on("status", status => choices = status.choices);
  on("state", state => { if (state === "live") setTimeout(() => get("songs", { text: "", count: 0 }).catch(() => {}), WARMING); });
  on("view", name => { if (name === "songs" && hasPointer()) byId("words").focus(); });
  byId("words").oninput = search;
  byId("only-own").onclick = () => { byId("only-own").ariaPressed = !wanted().only_own; search(); };
  byId("more-songs").onclick = () => { count *= 3; refresh(); };
  byId("search").onsubmit = event => {
    event.preventDefault();
    attempt(async () => {
      const [first] = (await get("songs", { ...wanted(), count: 1 })).songs; // The list may be a letter behind.
      if (first) await play(first.title);
    });
  };
  startAdding(titles => {
    byId("words").value = titles.length === 1 ? titles[0] : "";
    byId("only-own").ariaPressed = titles.length > 1;
    go("songs");
  });
}
