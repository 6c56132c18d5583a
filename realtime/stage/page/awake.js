// A player's hands are on the instrument, so the screen is kept from going dark until a while after the last chord.

import { on } from "./news.js";

const REST = 10 * 60_000; // milliseconds
let lock = null, timer;

// A browser may refuse, and takes the lock back when the tab is hidden. The next chord asks again.
function hold() {
  const forget = () => { lock = null; };
  return navigator.wakeLock.request("screen").then(held => Object.assign(held, { onrelease: forget }), forget);
}

export function start() {
  if (!navigator.wakeLock) return;
  on("chord", (_, symbol) => {
    if (!symbol || document.hidden) return;
    lock ??= hold();
    clearTimeout(timer);
    timer = setTimeout(async () => (await lock)?.release(), REST);
  });
}
