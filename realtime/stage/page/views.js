// One view is shown at a time. The address says which, as in #songs or #write?title=Misty, so Back and reloading work.

import { all, byId } from "./dom.js";
import { announce } from "./news.js";

let current;

export const view = () => current;

export function go(name, details = {}) {
  const hash = `#${name}?${new URLSearchParams(details)}`.replace(/\?$/, "");
  if (hash !== location.hash) history.pushState(null, "", hash);
  show();
}

// Announces "view", with its name and details.
function show() {
  const [name, details] = location.hash.slice(1).split("?"), views = all("[data-view]"), before = current;
  const shown = views.find(each => each.dataset.view === name) ?? views[0];
  document.body.dataset.showing = current = shown.dataset.view;
  for (const each of views) each.hidden = each !== shown;
  for (const link of all("nav a")) link.ariaCurrent = link.hash === `#${shown.dataset.under ?? current}` ? "page" : null;
  document.title = current === "play" ? "Sideman" : `${shown.ariaLabel} · Sideman`;
  if (before && before !== current) {
    Object.assign(shown, { tabIndex: -1 }).focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  showSettings();
  announce("view", current, Object.fromEntries(new URLSearchParams(details)));
}

function showSettings() {
  byId("settings").hidden = current !== "play" || localStorage.settings !== "true";
  byId("show-settings").ariaExpanded = !byId("settings").hidden;
}

export function startViews() {
  byId("show-settings").onclick = () => {
    localStorage.settings = byId("settings").hidden;
    go("play");
    if (byId("settings").hidden) return scrollTo(0, 0);
    byId("settings").scrollIntoView();
    byId("settings").querySelector("button").focus();
  };
  addEventListener("hashchange", show);
  show();
}
