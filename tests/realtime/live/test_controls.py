"""The controls, with no MIDI system, and lists in place of the workers."""

import json
from contextlib import closing

import pytest

from sideman.engine.events import Midi
from sideman.models.corpus.chart import read_chart
from sideman.models.songs import repertoire, song_file
from sideman.realtime.live.controls import Controls
from sideman.realtime.live.dispatcher import Dispatcher
from sideman.realtime.live.messenger import Messenger
from sideman.realtime.live.setup import Setup, read_order
from sideman.realtime.ports.ports import Ports
from sideman.realtime.ports.routing import Wishes
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings
from sideman.realtime.system.real_time import microseconds


class Worker:
    alive = True

    def __init__(self):
        self.rows, self.replies = [], []

    def write(self, lines):
        self.rows += [json.loads(line) for line in lines.splitlines() if line.startswith("[")]

    def flush(self):
        pass

    def read(self):
        replies, self.replies = self.replies, []
        return list(map(json.dumps, replies))

    def orders(self):
        return [row[2:] for row in self.rows if row[1] == "order"]


@pytest.fixture
def dispatcher():
    with closing(Ports("", Wishes(), True)) as ports:
        dispatcher = Dispatcher(Settings(song="none"), ports, Messenger(Worker(), Worker()))
        dispatcher.new_take(microseconds())
        yield dispatcher


def test_a_pedal_tells_the_stage_to_step_once_for_each_press(dispatcher):
    controls = Controls(dispatcher, Setup(bindings={"cc66": read_order("Next-Song")}))
    for value in (127, 100, 0, 127):
        controls.receive(Midi(dispatcher.now, (0xB0, 66, value)))
    assert dispatcher.messenger.stage.orders() == [["next-song", ""]] * 2


def test_a_new_take_is_given_the_song_and_the_practice_of_the_last(dispatcher):
    controls, messenger = Controls(dispatcher, Setup()), dispatcher.messenger
    song = json.dumps(song_file.to_json(read_chart("", "| C | G |")))
    given = [["song", song], ["practice", song], ["plan", '{"up": 2}'], ["song-settings", '{"tempo": "80"}']]
    messenger.stage.replies = [["order", *order] for order in given]
    controls.handle_page()
    messenger.writer.rows.clear()
    dispatcher.rig = Rig(dispatcher.rig.settings)
    dispatcher.new_take(microseconds())
    controls.handle_page()
    assert messenger.writer.orders() == given
    assert (dispatcher.rig.practice.plan.up, dispatcher.rig.practice.first.tempo) == (2, 80)


def test_a_song_that_was_named_has_its_own_tempo_though_its_pattern_has_gone(dispatcher, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    repertoire.remember("Bingo", {"pattern": "gone", "tempo": "90"})
    dispatcher.rig = Rig(Settings(song="Bingo"))
    Controls(dispatcher, Setup()).handle_page()
    assert dispatcher.rig.in_force.tempo == 90
