"""Every action of the page, with a large songbook and many takes, and what they cost a band that plays meanwhile."""

import argparse
import json
import multiprocessing
import os
import random
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import numpy as np
import psutil
from common import spread
from made_takes import take_text
from scores import FRERE, TWINKLE, played
from songbook import tune
from studio import chromium, page_socket, playing

from sideman.models.songs import library, song_file
from sideman.realtime.system.real_time import microseconds
from sideman.realtime.takes.recorder import DATE, takes_folder

# Returns the milliseconds from an act until an element's rows have been replaced and drawn.
UNTIL_DRAWN = """([id, hash, text]) => new Promise(resolve => {
  const start = performance.now(), words = document.getElementById("words");
  const watcher = new MutationObserver(() => {
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  });
  watcher.observe(Object.assign(document.getElementById(id), { shown: null }), { childList: true });
  if (hash) location.hash = hash;
  else Object.assign(words, { value: text }).dispatchEvent(new Event("input"));
})"""


def stock(songs, takes):
    """The songs are the shipped ones with other notes and titles. Each take has two tunes of two minutes."""
    book, dice, noise = library.books()[-1], random.Random(0), np.random.default_rng(0)
    words = sorted({word for title in book.titles.tolist() for word in title.split() if word.isalpha()})
    library.own_folder().mkdir(parents=True)
    for number in range(songs):
        song = book.song(number % len(book.titles))
        song.melody["pitch"] += noise.integers(-2, 3, len(song.melody))
        title = " ".join(dice.sample(words, dice.randint(2, 5))).title()
        (library.own_folder() / f"{number}.song").write_bytes(song_file.pack(replace(song, title=title, name="")))
    events = played(" ".join([TWINKLE] * 5), 120, start=5) + played(" ".join([FRERE] * 7), 110, start=150)
    text = take_text(events, song="auto", pattern="pop")
    takes_folder().mkdir()
    for number in range(takes):
        (takes_folder() / f"{datetime(2026, 1, 1) + timedelta(hours=7 * number):{DATE}}.take").write_text(text)


class Client:
    def __init__(self, process):
        self.address, self.process = process.address, psutil.Process(process.pid)

    def ask(self, method, job, body=None, **details):
        is_json = method == "POST" and body is None
        address = f"{self.address}api/{job}?{urlencode({} if is_json else details)}"
        content = json.dumps(details).encode() if is_json else body
        with urlopen(Request(address, content, {"Origin": self.address[:-1]}, method=method)) as response:
            return response.read() if job.endswith("download") else json.load(response)

    def cpu(self):
        """The seconds that the stage and its jobs have used."""
        stage = next(child for child in self.process.children() if child.net_connections("tcp"))
        total = 0
        for each in stage, *stage.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                total += sum(each.cpu_times()[:4])
        return total

    def rest(self):
        """Waits until what the last action set going in the background is done."""
        before = 0
        while (now := self.cpu()) - before > 0.1:
            before = now
            time.sleep(0.7)

    def time(self, name, /, *request, times=1, **details):
        self.rest()
        cpu, seconds = self.cpu(), []
        for _ in range(times):
            time.sleep(0.3 * (times > 1))
            start, answer = time.perf_counter(), self.ask(*request, **details)
            seconds.append(time.perf_counter() - start)
        cpu = (self.cpu() - cpu) / times
        print(f"{name:44}{1000 * np.median(seconds):8.0f}{1000 * max(seconds):8.0f}{1000 * cpu:8.0f}", flush=True)
        return answer


def bundle(name, text):
    return json.dumps([[name, len(text.encode())]]).encode() + b"\n" + text.encode()


def actions(client):
    timed = client.time
    print(f"{'ms':44}{'median':>8}{'worst':>8}{'CPU':>8}")
    title = timed("First request, which the page makes early", "GET", "songs", text="", count=40)["songs"][0]["title"]
    for name, text in ("", ""), (" a letter", "e"), (" two words", "little star"), (" a slip", "greensleves"):
        timed(f"Search{name}" if text else "List the songs", "GET", "songs", text=text, count=40, times=9)
    take = timed("List the takes, first", "GET", "takes", count=30)["tunes"][0]["name"]
    timed("List the takes", "GET", "takes", count=30, times=9)
    timed("Rename a song", "POST", "songs/rename", title=title, to="Renamed")
    timed("List the songs after that", "GET", "songs", text="", count=40)
    timed("Remember a tempo", "POST", "songs/remember", title="Renamed", settings={"tempo": "90"}, before={})
    removed = timed("Remove a song", "POST", "songs/remove", title="Renamed")
    timed("Bring it back", "POST", "songs/bring-back", id=removed)
    timed("Add a file", "POST", "songs/add-files", bundle("one.abc", tune(1)))
    timed("Add a file of 500 tunes", "POST", "songs/add-files", bundle("all.abc", "\n".join(map(tune, range(500)))))
    timed("List the songs after that", "GET", "songs", text="", count=40)
    timed("Add a link", "POST", "songs/add-link", b"irealbook://One=W=Swing=G=n=[G   |D7   Z")
    timed("Save a set list of 40", "POST", "sets/save", name="Gig", titles=["Renamed"] * 40, before=None)
    timed("Open it", "GET", "sets/songs", name="Gig", times=9)
    timed("Play a take back, first", "GET", "takes/messages", tune=take)
    timed("Play a take back", "GET", "takes/messages", tune=take, times=3)
    timed("Keep a take as a song", "POST", "takes/keep", tune=take, title="Kept")
    for ending in client.ask("GET", "takes", count=0)["endings"]:
        timed(f"Download a take as .{ending}", "GET", "takes/download", tune=take, ending=ending)
        timed(f"Download a song as .{ending}", "GET", "songs/download", title="Greensleeves", ending=ending)
    timed("Delete a take", "POST", "takes/delete", tune=take)
    timed("Bring it back", "POST", "takes/bring-back", tune=take)
    return take


def in_the_browser(address):
    with chromium(address) as page:
        views = [("take-list", "takes", ""), ("song-list", "songs", "")] * 5
        opened = [page.evaluate(UNTIL_DRAWN, view) for view in views]
        keys = [page.evaluate(UNTIL_DRAWN, ("song-list", "", "little star"[:n])) for n in range(1, 12)]
    for name, times in ("Takes open", opened[::2]), ("Songs open", opened[1::2]), ("A letter is answered", keys):
        print(f"{name + ', until drawn in Chromium':44}{np.median(times):8.0f}{max(times):8.0f}")


@contextmanager
def busy(client, take):
    """Searches faster than anybody types, and imports and exports without a pause."""
    done = (processes := multiprocessing.get_context("fork")).Event()

    def search(number):
        time.sleep(0.05)
        client.ask("GET", "songs", text="little star"[: number % 11 + 1], count=40)

    def work(number):
        client.ask("POST", "songs/add-files", bundle("one.abc", tune(1000 + number)))
        client.ask("GET", "takes/download", tune=take, ending="musicxml")

    def repeat(job):
        for number, _ in enumerate(iter(done.is_set, True)):
            job(number)

    askers = [processes.Process(target=repeat, args=[job]) for job in (search, work)]
    for asker in askers:
        asker.start()
    yield
    done.set()
    for asker in askers:
        asker.join()


def band(process, name):
    """Prints the loop's time from a note to its chord, and the time from the loop to a page."""
    answers, relayed = [], []

    def listen():
        with suppress(EOFError):
            while rows := json.loads(page.recv()):
                relayed.extend(microseconds() - row[2] for row in rows if row[1] == "clock")
                answers.extend(row[2] for row in rows if row[1] == "latency")

    with page_socket(process) as page:
        (listener := threading.Thread(target=listen)).start()
        start = time.perf_counter()
        for event in played(f"{TWINKLE} {TWINKLE}", 200):
            time.sleep(max(start + event.time / 1e6 - time.perf_counter(), 0))
            page.send(json.dumps(["midi", event.data]))
        page.send(json.dumps(["order", "panic", ""]))
    listener.join()
    print(f"{name}: a note to its chord {spread(answers)}\n{name}: the loop to the page {spread(relayed)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--songs", type=int, default=10_000)
    parser.add_argument("--takes", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"XDG_DATA_HOME": folder, "XDG_CONFIG_HOME": folder}
        stock(options.songs, options.takes)
        library.shelves()
        with playing("--take", Path(folder, "x.take"), page=True, api=""):
            pass  # This compiles the kernels, if need be.
        start = time.perf_counter()
        with playing("--take", Path(folder, "x.take"), "--pattern", "block", page=True, api="") as process:
            print(f"Ready after {time.perf_counter() - start:.2f} s")
            take = actions(client := Client(process))
            client.rest()
            in_the_browser(process.address)
            band(process, "At rest")
            with busy(client, take):
                band(process, "Busy")
