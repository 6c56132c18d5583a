// The buttons and pickers show the state that Sideman reports, and never one of their own.

import { all, byId, capital, make, signs } from "./dom.js";

const LEARNABLE = {
  "start": "Start", "tap": "Tap", "hold": "Hold chord", "end": "End", "panic": "Panic", "style next": "Next style",
  "pattern next": "Next pattern", "chords next": "Richness", "key lock": "Lock the key",
  "mute chords": "Mute chords", "mute bass": "Mute bass", "mute drums": "Mute drums", "not-this-song": "Not this song",
  "keep-tune": "Keep the tune", "next-song": "Next song", "previous-song": "Previous song",
};
const PARTS = ["melody", "chords", "bass", "drums"];
const INSTRUMENTS = { piano: "a piano", synth: "a synth", daw: "a DAW" };
const TRANSPOSITIONS = { 0: "As they sound", 2: "For B♭ (+2)", 7: "For F (+7)", 9: "For E♭ (+9)" };

const TITLES = {
  key: value => value === "auto" ? "By ear" : signs(value),
  transpose: value => TRANSPOSITIONS[value] ?? `${Math.abs(value)} semitone${Math.abs(value) > 1 ? "s" : ""} ${value < 0 ? "down" : "up"}`,
};

function fill(select, values, chosen, name = capital) {
  const options = [...new Set([...values, chosen])].map(value => make("option", { value }, name(value)));
  if (options.map(option => option.outerHTML).join("") !== select.innerHTML) select.replaceChildren(...options);
  select.value = chosen;
}

// A cue must not wait for the release. But a touch may become a scroll, so it acts as it ends, and says how long it took.
function onPress(button, act) {
  let touched = 0;
  button.onpointerdown = event => {
    if (event.pointerType !== "mouse") touched = event.timeStamp;
    else if (!event.button) act(0);
  };
  button.onpointerup = event => {
    if (touched && button.contains(document.elementFromPoint(event.clientX, event.clientY))) act(event.timeStamp - touched);
  };
  button.onpointerleave = () => touched = 0;
  button.onclick = event => { event.preventDefault(); if (!event.detail) act(0); };
}

function channelPicker(part, order) {
  const onchange = () => order("channels", all("[data-part]").map(each => `${each.dataset.part} ${each.value}`).join(", "));
  const select = make("select", { onchange }, ...Array.from({ length: 16 }, (_, n) => make("option", {}, n + 1)));
  select.dataset.part = part;
  return make("label", {}, capital(part), select);
}

function learnButton([wanted, title], order) {
  const button = make("button");
  button.onclick = () => button.ariaPressed === "true" ? order("learn") : order(button.value ? "forget" : "learn", wanted);
  button.dataset.learn = wanted;
  return make("div", {}, title, button);
}

function route(sound, outputs) {
  if (!outputs) return "";
  return sound === "page" ? `The band sounds here, and goes to ${outputs} too.` : `The band goes to ${outputs}, as to ${INSTRUMENTS[sound]}.`;
}

// Every control is made once, so that none loses the focus when Sideman reports.
export function wire(order) {
  for (const button of all("[data-order]")) {
    const [name, value] = button.dataset.order.split(" ");
    onPress(button, age => order(name, name === "tap" ? String(Math.round(age)) : value));
  }
  for (const button of all("#sound button")) button.onclick = () => order("sound", button.value);
  for (const input of all("[data-setting]")) {
    input.onchange = () => order(input.dataset.setting, input.type === "checkbox" ? String(input.checked) : input.value);
  }
  byId("channels").append(...PARTS.map(part => channelPicker(part, order)));
  byId("bindings").append(...Object.entries(LEARNABLE).map(entry => learnButton(entry, order)));
}

export function show({ settings, wishes, choices, ports, in_use: inUse, api, channels, bindings, learning, holding, chosen, plan }) {
  const input = name => all(`[data-setting=${name}]`)[0], press = (selector, on) => all(selector)[0].ariaPressed = on;
  const own = settings.model?.split(/[\\/]/).at(-1);
  for (const [name, values] of Object.entries(choices)) {
    const title = TITLES[name] ?? (value => capital(value.split(/[\\/]/).at(-1)));
    fill(input(name), values, (name === "style" && own) || (settings[name] ?? "auto"), title);
  }
  all("[data-order=start]")[0].hidden = !chosen && !plan;
  ["inputs", "outputs"].forEach((name, side) => {
    const automatic = `Automatic${!wishes[name] && inUse[side].length ? `: ${inUse[side].join(", ")}` : ""}`;
    fill(input(name), ["auto", ...ports[side]], wishes[name] || "auto", value => value === "auto" ? automatic : value);
  });
  input("solo").checked = settings.solo === "True";
  input("thru").checked = settings.thru;
  for (const part of ["chords", "bass", "drums"]) press(`[data-order="mute ${part}"]`, !settings.mute.includes(part));
  press('[data-order="key lock"]', Boolean(settings.key));
  press("[data-order=hold]", holding);
  for (const button of all("#sound button")) {
    button.ariaPressed = button.value === settings.sound;
    button.disabled = !api && button.value !== "page";
  }
  for (const element of all("#midi > :not(legend)")) element.hidden = (element.id === "no-midi") === Boolean(api);

  byId("route").textContent = route(settings.sound, inUse[1].join(", "));
  for (const select of all("[data-part]")) select.value = channels[select.dataset.part];
  for (const button of all("[data-learn]")) {
    button.value = Object.keys(bindings).filter(name => bindings[name] === button.dataset.learn).join(", ");
    const waiting = learning === button.dataset.learn;
    button.ariaPressed = waiting;
    button.textContent = waiting ? "Press it now" : button.value ? `${button.value} ✕` : "Learn";
  }
}
