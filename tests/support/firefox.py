"""Firefox, driven through WebDriver BiDi, since Playwright can drive only a build of its own."""

import json
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from page_socket import PageSocket

ENTER = "\ue007"
MIDDLE = """(selector, text) => {
  const found = [...document.querySelectorAll(selector)].find(e => e.checkVisibility() && e.textContent.includes(text));
  found?.scrollIntoView({ block: "nearest" });
  const box = found?.getBoundingClientRect();
  return box && JSON.stringify({ x: Math.round(box.x + box.width / 2), y: Math.round(box.y + box.height / 2) });
}"""


class Firefox:
    def __init__(self, socket):
        self._socket, self._numbers, self._events = socket, count(), []
        self.do("session.new", capabilities={})
        self.do("session.subscribe", events=["log.entryAdded"])
        self.context = self.do("browsingContext.getTree")["contexts"][0]["context"]

    def do(self, method, **params):
        self._socket.send(json.dumps({"id": (number := next(self._numbers)), "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(60))).get("id") != number:
            self._events.append(reply)
        assert reply["type"] == "success", reply
        return reply["result"]

    @property
    def errors(self):
        return [event["params"]["text"] for event in self._events if event["params"].get("level") == "error"]

    def await_event(self, method):
        while not (found := [event["params"] for event in self._events if event["method"] == method]):
            self._events.append(json.loads(self._socket.recv()))
        return found[0]

    def evaluate(self, script):
        return self.do("script.evaluate", expression=script, target={"context": self.context}, awaitPromise=True)

    def find(self, selector, text=""):
        """Waits for an element that is shown, holds the text and has come to rest. Returns its middle."""
        before = None
        for _ in range(600):
            middle = self.evaluate(f"({MIDDLE})(...{json.dumps([selector, text])})")["result"].get("value")
            if middle and middle == before:
                return json.loads(middle)
            before = middle
            time.sleep(0.03)
        raise AssertionError(f"there is no {selector} with {text!r}; {self.errors}")

    def click(self, selector, text=""):
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", **self.find(selector, text)}, *press])

    def type(self, keys):
        self._act("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def _act(self, kind, actions):
        self.do("input.performActions", context=self.context, actions=[{"type": kind, "id": kind, "actions": actions}])


@contextmanager
def firefox(address, profile):
    """Downloads go to the profile's folder."""
    profile.mkdir()
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(profile)}
    preferences |= {"network.dns.disabled": True, "browser.download.alwaysOpenPanel": False}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = ["firefox-esr", "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            place = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with PageSocket(place, "/session", origin=None) as socket:
                browser = Firefox(socket)
                browser.do("browsingContext.navigate", context=browser.context, url=address, wait="complete")
                yield browser
                assert not browser.errors
        finally:
            process.terminate()
