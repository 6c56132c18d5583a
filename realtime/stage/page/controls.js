// The buttons and pickers. They show the state that Sideman reports, and never one of their own.

const LEARNABLE = {
  "tap": "Tap", "hold": "Hold chord", "end": "End", "panic": "Panic", "style next": "Next style",
  "pattern next": "Next pattern", "chords next": "Richness", "key lock": "Lock the key",
  "mute chords": "Mute chords", "mute bass": "Mute bass", "mute drums": "Mute drums",
};

export const all = selector => [...document.querySelectorAll(selector)];
export const byId = id => document.getElementById(id);
export const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
export const signs = text => text.replace(/(?<=[A-G\d])b|^b/g, "♭").replaceAll("#", "♯");
const capital = text => text[0].toUpperCase() + text.slice(1);

function fill(select, values, chosen, name = capital) {
  const options = [...new Set([...values, chosen])].map(value => make("option", { value }, name(value)));
  if (options.map(option => option.outerHTML).join("") !== select.innerHTML) select.replaceChildren(...options);
  select.value = chosen;
}

export function wire(order) {
  for (const button of all("[data-order]")) {
    const give = () => order(...button.dataset.order.split(" "));
    button.onpointerdown = event => { if (!event.button) give(); }; // a tap must not wait for the release
    button.onclick = event => { event.preventDefault(); if (!event.detail) give(); };
  }
  for (const button of all("#sound button")) button.onclick = () => order("sound", button.value);
  for (const input of all("[data-setting]")) {
    input.onchange = () => order(input.dataset.setting, input.type === "checkbox" ? String(input.checked) : input.value);
  }
}

export function show({ settings, wishes, choices, ports, in_use: inUse, api, channels, bindings, learning, holding }, order) {
  const input = name => all(`[data-setting=${name}]`)[0], press = (selector, on) => all(selector)[0].ariaPressed = on;
  const own = settings.model?.split(/[\\/]/).at(-1);
  for (const [name, values] of Object.entries(choices)) {
    const title = value => name !== "key" ? capital(value.split(/[\\/]/).at(-1)) : value === "auto" ? "By ear" : signs(value);
    fill(input(name), values, (name === "style" && own) || (settings[name] ?? "auto"), title);
  }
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

  byId("channels").replaceChildren(...Object.entries(channels).map(([part, channel]) => {
    const select = make("select", {
      onchange: () => order("channels", Object.entries({ ...channels, [part]: select.value }).map(pair => pair.join(" ")).join(", ")),
    });
    fill(select, Array.from({ length: 16 }, (_, n) => String(n + 1)), String(channel));
    return make("label", {}, capital(part), select);
  }));
  byId("bindings").replaceChildren(...Object.entries(LEARNABLE).map(([wanted, title]) => {
    const bound = Object.keys(bindings).filter(name => bindings[name] === wanted).join(", "), waiting = learning === wanted;
    const onclick = () => order(bound ? "forget" : "learn", waiting ? "" : wanted);
    const button = make("button", { onclick, ariaPressed: waiting }, waiting ? "Press it now" : bound ? `${bound} ✕` : "Learn");
    button.dataset.learn = wanted;
    return make("div", {}, title, button);
  }));
}
