// Songs are added by choosing files, by dropping files or folders anywhere on the page, or by pasting an iReal link.

import { field, openDialog } from "./dialogs.js";
import { byId, make } from "./dom.js";
import { counted, quoted } from "./lists.js";
import { attempt, report } from "./notices.js";
import { upload } from "./requests.js";

const LARGEST = 32 * 2 ** 20 - 2 ** 18, MOST_FILES = 500; // An upload holds so many bytes and files, with room for their names.
const isLink = text => /^\s*irealb(ook)?:\/\//i.test(text);
const size = files => files.reduce((sum, file) => sum + file.size, 0);
let onAdded;

// A MIDI file and the labels beside it have one stem, and must go together.
function batches(files) {
  const found = [[]], stems = new Map();
  for (const file of files) {
    const stem = file.name.replace(/\.[^.]*$/, "");
    stems.set(stem, [...stems.get(stem) ?? [], file]);
  }
  for (const kin of stems.values()) {
    if (size([...found.at(-1), ...kin]) > LARGEST || found.at(-1).length >= MOST_FILES) found.push([]);
    found.at(-1).push(...kin);
  }
  return found.filter(batch => batch.length);
}

async function sendFiles(batch) {
  try {
    if (size(batch) > LARGEST) throw new Error("it is larger than the limit of 32 MB");
    const names = JSON.stringify(batch.map(file => [file.name, file.size]));
    return await upload("songs/add-files", {}, new Blob([names, "\n", ...batch]));
  } catch (error) {
    return { added: [], known: [], problems: [`${batch[0].name}${batch[1] ? " and others" : ""}: ${error.message}`], problem_count: 1 };
  }
}

async function whileAdding(work) {
  const waiting = report("Adding …", null, "waiting");
  try {
    return await work();
  } finally {
    waiting.remove();
  }
}

function tell(results) {
  const [added, known, problems] = ["added", "known", "problems"].map(name => results.flatMap(result => result[name]));
  const some = titles => titles.length === 1 ? quoted(titles[0]) : counted(titles.length, "song");
  const news = [added.length && `Added ${some(added)}`, known.length && `You already have ${some(known)}`].filter(Boolean).join(". ");
  const unlisted = results.reduce((sum, result) => sum + result.problem_count, 0) - problems.length;
  if (news) onAdded([...added, ...known]);
  if (!problems.length) return report(news || "There are no songs in that");
  const lines = [...problems, ...unlisted ? [`… and ${unlisted} more`] : []].map(problem => make("li", {}, problem));
  openDialog(news || "Nothing was added", [make("p", {}, "This could not be read:"), make("ul", { className: "problems", tabIndex: 0 }, ...lines)]);
}

async function addFiles(files) {
  const results = [];
  await whileAdding(async () => { for (const batch of batches(await files)) results.push(await sendFiles(batch)); });
  tell(results);
}

const addLink = async link => tell([await whileAdding(() => upload("songs/add-link", {}, link))]);

async function filesIn(entry) {
  if (entry.name.startsWith(".") || entry.name === "__MACOSX") return [];
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader(), files = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) {
    for (const inner of some) files.push(...await filesIn(inner));
  }
  return files;
}

function take(event, given) {
  const text = given.getData("text/uri-list") || given.getData("text/plain");
  const items = [...given.items].filter(item => item.kind === "file").map(item => [item.webkitGetAsEntry(), item.getAsFile()]);
  if (!items.length && (!isLink(text) || document.querySelector("dialog[open]"))) return;
  event.preventDefault();
  const files = Promise.all(items.map(([entry, file]) => entry?.isDirectory ? filesIn(entry) : file));
  attempt(() => items.length ? addFiles(files.then(found => found.flat())) : addLink(text));
}

// `added` is called with the titles that the songs have in the songbook.
export function startAdding(added) {
  onAdded = added;
  byId("add-files").onclick = () => byId("files").click();
  byId("files").onchange = ({ target }) => { attempt(() => addFiles([...target.files])); target.value = ""; };
  byId("add-link").onclick = () => {
    const link = make("textarea", { required: true, rows: 4, placeholder: "irealb://…", spellcheck: false });
    const how = make("p", { className: "hint" }, "In iReal Pro, share a song or a playlist in its own format. On the forum, copy a song's link.");
    openDialog("Paste an iReal link", [field("Link", link), how], "Add", () => addLink(link.value));
  };
  const showDrop = on => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", event => {
    if (!["Files", "text/uri-list"].some(kind => event.dataTransfer.types.includes(kind))) return;
    event.preventDefault();
    showDrop(true);
  });
  addEventListener("dragleave", event => showDrop(Boolean(event.relatedTarget)));
  addEventListener("drop", event => { showDrop(false); take(event, event.dataTransfer); });
  addEventListener("paste", event => take(event, event.clipboardData));
}
