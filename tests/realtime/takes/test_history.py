import os

import pytest
from made_takes import take_text
from scores import FRERE, TWINKLE, played

from sideman.engine.events import Heard, Midi, Order
from sideman.realtime.takes import history
from sideman.realtime.takes.recorder import takes_folder
from sideman.realtime.takes.take import read_take
from sideman.realtime.takes.tunes import excerpt, tunes_in
from sideman.realtime.workshop import takes

SCALE = "C5 D5 E5 F5 G5 F5 E5 D5"


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    takes_folder().mkdir(parents=True)


@pytest.fixture(scope="module")
def evening():
    """A known song with a stumble in it, a stray note, a tune that is ended, and another straight after that."""
    words = TWINKLE.split()
    events = played(" ".join([*words[:21], "-:7", *words[21:]]), 120, start=2) + played("C5", start=50)
    events += [Midi(69_000_000, (0xB0, 7, 99)), *played(SCALE, start=70), Order(74_000_000, "panic", "")]
    return take_text(events + played(FRERE, 120, start=75), song="auto", pattern="pop")


def test_a_take_is_cut_into_its_tunes(evening):
    tunes = tunes_in(evening.encode())
    assert [(tune.start, tune.title) for tune in tunes] == [
        (2_000_000, "Twinkle, Twinkle, Little Star"),
        (70_000_000, ""),
        (75_000_000, "Frère Jacques"),
    ]
    assert (tunes[0].key, tunes[0].tempo, tunes[1].end) == ("C major", 120, 74_000_000)


def test_one_song_straight_after_another_is_another_tune():
    take = take_text(played(TWINKLE) + played(FRERE, start=25), song="auto", keep_going=True)
    assert [(tune.start, tune.title[:5]) for tune in tunes_in(take.encode())] == [(0, "Twink"), (25_000_000, "Frère")]


def test_a_tune_alone_has_its_own_notes_and_what_was_set_before(evening, tmp_path):
    (path := tmp_path / "x.take").write_bytes(excerpt(evening.encode(), tunes_in(evening.encode())[2]))
    take = read_take(path)
    assert take.events == [Midi(75_000_000, (0xB0, 7, 99)), *played(FRERE, 120, start=75)]
    assert {0xC1, 0x91} <= {message.data[0] for message in take.sent}


def test_a_take_that_is_cut_anywhere_or_damaged_stops_no_list(evening):
    for size in range(0, len(evening), len(evening) // 40):
        (takes_folder() / f"{size}.take").write_text(evening[:size])
    (takes_folder() / "bad.take").write_bytes(evening.encode().replace(b"Twinkle", b"\\q\xff"))
    (takes_folder() / "folder.take").mkdir()
    listed = takes.listing(500)["tunes"]
    assert len(listed) > 40
    assert all(takes.messages(tune["name"]) for tune in listed[::9])


def test_takes_are_dated_by_their_names_or_else_by_their_files(evening):
    for name in "2020-03-02_19-30-00", "2020-03-02_19-40-00-2", "renamed":
        (takes_folder() / f"{name}.take").write_text(evening)
    os.utime(takes_folder() / "renamed.take", (1e9, 1e9))
    dates = [played.date for played in history.latest()]
    assert [round(date - dates[5]) for date in dates[:6]] == [673, 668, 600, 73, 68, 0]
    assert 1e9 - 30 < dates[6] < 1e9


def test_a_take_that_is_still_growing_stays_where_it_is():
    text = take_text(played(SCALE) + played(SCALE, start=30))
    (path := takes_folder() / "now.take").write_text(text[: text.index("[30000000")])
    history.delete(name := next(history.latest()).name)
    assert (list(history.latest()), path.exists()) == ([], True)
    path.write_text(text)
    assert [played.tune.start for played in history.latest()] == [30_000_000]
    history.bring_back(name)
    assert (len(list(history.latest())), list(history.deleted()), path.read_text()) == (2, [], text)


def test_a_sung_note_is_played_back_when_it_began():
    notes = played("C5 C5 E5 G5", start=1)
    sung = [
        Heard(n.time + 60_000, n.data, n.time) if n.is_note_on else n._replace(time=n.time + 100_000) for n in notes
    ]
    (takes_folder() / "sung.take").write_text(take_text(sung))
    melody = [(time, data[0]) for time, data in takes.messages(next(history.latest()).name) if data[0] in (0x80, 0x90)]
    assert [status for _, status in melody] == [0x90, 0x80] * 4
    assert [time for time, _ in melody[2::2]] == [0.44, 0.94, 1.44]
