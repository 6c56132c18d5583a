// This dialog changes a chord of the chart. Each choice is heard and kept at once, so that several can be compared.

import { sheet, shifts, stand } from "./chart.js";
import { symbolParts } from "./chart-sheet.js";
import { field, openDialog } from "./dialogs.js";
import { make, signs } from "./dom.js";
import { report } from "./notices.js";
import { post } from "./requests.js";

function whereItIsKept({ owner, is_learned: isLearned }) {
  if (isLearned) return "Press Keep it to put this tune in your songbook, with your changes.";
  if (owner === "shipped") return "Sideman keeps your change in your own copy of this song.";
  return owner && owner !== "folder" ? "" : "This song is not in your songbook, so a change lasts only while it is on the stand.";
}

export function correct(bar, tapped) {
  const { chart } = stand, { shift, up } = shifts(), earlier = chart.version, name = bar.is_pickup ? "The pickup" : `Bar ${bar.number}`;
  let version = earlier, beat = tapped, work = Promise.resolve();

  // A chord lasts from the chosen beat to the next change, each time that the bar is played.
  function spans() {
    const { chords } = sheet.bars.find(each => each.number === bar.number && each.starts[0] === bar.starts[0]) ?? bar;
    const until = chords.find(([at]) => at > beat)?.[0] ?? bar.beats;
    return bar.starts.map(start => [start + beat, start + until]);
  }

  // Changes are made one at a time, since each needs the version that the last one made.
  function inTurn(act) {
    const done = work.then(act);
    work = done.then(() => trouble.textContent = "", error => trouble.textContent = error.message);
    return done;
  }

  function changed(now, symbol) {
    version = now;
    for (const button of likely.children) button.ariaPressed = button.value === symbol;
    undo.disabled = version === earlier;
  }

  const change = symbol => inTurn(async () => changed(await post("chart/correct", { version, spans: spans(), symbol, up, shift }), symbol));
  const takeBack = async () => changed(await post("chart/undo", { version, earlier }));
  const quietly = act => () => act().catch(() => {}); // The dialog shows the trouble.

  const suggest = () => inTurn(async () => {
    const [start, end] = spans()[0], symbols = await post("chart/suggest", { start, end, up });
    likely.replaceChildren(...symbols.map(value => make("button",
      { type: "button", value, ariaLabel: signs(value), ariaPressed: false, onclick: quietly(() => change(value)) }, ...symbolParts(value))));
  });

  function beatChoice(at) {
    const onchange = quietly(() => { beat = at; return suggest(); });
    return make("label", {}, make("input", { type: "radio", name: "beat", checked: at === beat, onchange }), at + 1);
  }

  const beats = [...new Set([...Array(bar.beats).keys(), tapped])].sort((a, b) => a - b);
  const from = make("div", { className: "beats", role: "radiogroup", ariaLabel: "From beat" }, make("span", {}, "From beat"), ...beats.map(beatChoice));
  const likely = make("div", { className: "likely", role: "group", ariaLabel: "Likely chords" });
  const typed = make("input", { placeholder: "F#m7b5, C/E …", autocapitalize: "off", autocomplete: "off", spellcheck: false, required: true });
  const undo = make("button", { type: "button", disabled: true, onclick: quietly(() => inTurn(takeBack).then(() => close.focus())) }, "Undo");
  const contents = [from, likely, field("Or type a chord", typed), make("p", { className: "hint" }, whereItIsKept(chart))];
  const dialog = openDialog(`${name}: change ${signs(bar.chords.find(([at]) => at === tapped)[1])}`, contents, "Change", () => change(typed.value));
  const trouble = dialog.querySelector(".trouble"), close = dialog.querySelector("footer [type=button]");
  dialog.classList.add("correcting");
  close.textContent = "Done";
  close.after(undo);
  dialog.addEventListener("close", async () => {
    sheet.focus();
    await work;
    if (version !== earlier) report(`${name} is changed`, takeBack);
  });
  quietly(suggest)();
}
