// While the page is shared, the settings offer its link and a code for a tablet to scan.

import { openDialog } from "./dialogs.js";
import { byId, make } from "./dom.js";
import { on } from "./news.js";
import { get } from "./requests.js";

const WARNING = "The tablet must be on the same network. Whoever has this link can play, and change your songs, until Sideman stops.";

export function start() {
  on("state", async state => {
    if (state !== "starting") return;
    const link = await get("share").catch(() => "");
    [byId("not-shared").hidden, byId("show-code").hidden] = [Boolean(link), !link];
    byId("show-code").onclick = () => openDialog("Open this page on a tablet", [
      make("img", { className: "code", src: "api/share.svg", alt: "A QR code of the link" }),
      make("p", { className: "link" }, link),
      make("p", { className: "hint" }, WARNING),
    ]);
  });
}
