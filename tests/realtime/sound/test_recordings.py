"""Recordings, as the commands use them."""

import json

import mido
import numpy as np
import pytest
import soundfile
from midi_files import rows
from music21 import converter
from scores import FRERE, TWINKLE, notes
from voices import pitches, record, starts, sung

from sideman.engine.events import Heard, Midi, Order
from sideman.engine.time.units import SECOND
from sideman.realtime.learning.live import replies
from sideman.realtime.replay.performance import Performance, as_begun
from sideman.realtime.replay.virtual import replay
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings
from sideman.realtime.sound import recording
from sideman.realtime.sound.recording import read_recording
from sideman.realtime.takes import take

PHRASE = "C4 E4 G4 G4 A3"
OPENING = " ".join(TWINKLE.split()[:14])


def heard(path):
    return [event for event in read_recording(path).events if isinstance(event, Heard)]


def messages(path):
    file = mido.MidiFile(path)
    return list(zip(np.cumsum([message.time for message in file]), file, strict=True))


def melody(path):
    struck = [(time, m.note) for time, m in messages(path) if m.type == "note_on" and not m.channel]
    return np.array([time for time, _ in struck]), [pitch for _, pitch in struck]


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("x.wav", 8000, 1), ("x.WAV", 11_111, 8), ("x.flac", 192_000, 2), ("x.ogg", 44_100, 2), ("x.mp3", 48_000, 1)],
)
def test_any_format_rate_and_channels_give_the_notes_and_their_beginnings(tmp_path, name, rate, channels):
    sound = np.outer(sung(PHRASE, rate), np.arange(channels) == channels - 1)  # Only the last has the microphone.
    soundfile.write(tmp_path / name, sound, rate)
    found = heard(tmp_path / name)
    assert [note.data[1] for note in found] == pitches(PHRASE)
    assert np.abs([note.began / SECOND for note in found] - starts(PHRASE)).max() < 0.035


def test_the_size_of_a_block_does_not_change_the_notes(tmp_path, monkeypatch):
    whole = read_recording(path := record(tmp_path / "x.wav", PHRASE, 44_100))
    monkeypatch.setattr(recording, "BLOCK", 97)
    assert read_recording(path) == whole


def test_replay_writes_a_note_when_it_was_known_and_harmonize_where_it_began(sideman, tmp_path):
    found = heard(path := record(tmp_path / "x.flac", OPENING, up=-12))
    for verb, times in (("replay", [n.time for n in found]), ("harmonize", [n.began for n in found])):
        assert sideman(verb, path, "--out", tmp_path / verb, "--sheet")[0] == 0
        written = melody(tmp_path / verb / "x.mid")
        assert written[1] == pitches(OPENING, -12)
        assert written[0] == pytest.approx(np.array(times) / SECOND, abs=0.002)
        assert {"C:maj", "F:maj"} <= {label for _, _, label in rows(tmp_path / verb / "x.lab")}
    sheet = converter.parse(tmp_path / "harmonize/x.musicxml").stripTies().flatten().getElementsByClass("Note")
    assert [(n.offset - sheet[0].offset, n.pitch.midi) for n in sheet] == [(a, p) for a, _, p in notes(OPENING, -12)]


def test_what_is_sung_later_changes_nothing_before_it(sideman, tmp_path):
    sound, cut, pasts = sung(OPENING, 22_050), 4.4, []
    for name, future in (("same", 1), ("silent", 0)):
        soundfile.write(
            tmp_path / f"{name}.wav", sound * np.where(np.arange(len(sound)) < cut * 22_050, 1, future), 22_050
        )
        sideman("replay", tmp_path / f"{name}.wav", "--out", tmp_path)
        played = messages(tmp_path / f"{name}.mid")
        pasts.append(sorted(m.bytes() for time, m in played if time < cut - 0.003 and not m.is_meta))
    assert pasts[0] == pasts[1] != []


def test_a_sung_song_is_recognised(sideman, tmp_path):
    (tmp_path / "book").mkdir()
    tune = 'X:1\nT:Up and down\nL:1/4\nK:C\n"Am"c e d B | "Dm"d f a2 | "E7"^g b e d | "Bb"d _B F2 | "C"c4 |]'
    (tmp_path / "book/x.abc").write_text(tune)
    path = record(tmp_path / "x.wav", "C5 E5 D5 B4 D5 F5 A5:2 G#5 B5 E5 D5 D5 Bb4 F4:2 C5:4 " * 2, up=-10)
    for verb in ("replay", "harmonize"):
        assert '"Up and down"' in sideman(verb, path, "--out", tmp_path, "--songbook", tmp_path / "book")[1]
        assert [row[2] for row in rows(tmp_path / "x.lab")][-5:] == ["B:min", "E:min", "F#:7", "C:maj", "D:maj"]


def test_a_sung_verse_is_learned_from_its_take(tmp_path):
    events, settings = read_recording(record(tmp_path / "x.wav", f"{FRERE} {FRERE}")).events, Settings(song="none")
    actions = replay(Performance(events, events[-1].time), Rig(settings))
    lines = [*map(take.event_line, events), *take.action_lines(actions).splitlines()]
    logged = sorted(map(json.loads, lines), key=lambda row: row[0])
    [(_, song)] = replies([["take", take.header(settings.as_text(), {})], *logged])
    learned = take.read_action([0, "song", "", song]).song.melody
    assert learned["pitch"].tolist() == pitches(FRERE)
    assert (learned["start"] - learned["start"][0]).tolist() == [start for start, _, _ in notes(FRERE)]


def test_a_note_is_moved_to_its_beginning_and_the_last_ends_by_then():
    on, off, bend, second, order = (0x90, 60, 80), (0x80, 60, 0), (0xE0, 0, 70), (0x90, 62, 80), Order(520, "tap")
    events = [Heard(150, on, 100), order, Midi(550, off), Midi(550, bend), Heard(550, second, 500)]
    assert as_begun(events) == [Midi(100, on), Midi(500, off), Midi(500, bend), Midi(500, second), order]


def test_each_bad_file_is_refused_in_a_line_and_the_good_one_is_done(sideman, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.mp3").write_text("la la la\n" * 99)
    (tmp_path / "memo.m4a").touch()
    soundfile.write(tmp_path / "header.wav", np.zeros(0), 44_100)
    soundfile.write(tmp_path / "silent.ogg", np.zeros(22_050), 22_050)
    soundfile.write(tmp_path / "slow.wav", np.zeros(100), 50)
    soundfile.write(tmp_path / "long.flac", np.zeros(4000 * 7201, np.int16), 4000)
    reasons = {"empty.wav": "damaged", "text.mp3": "damaged", "memo.m4a": "convert it", "header.wav": "holds no sound"}
    reasons |= {"silent.ogg": "no notes", "slow.wav": "50 Hz", "long.flac": "2 hours", "gone.wav": "No such file"}
    paths = [tmp_path / name for name in reasons]
    status, said, errors = sideman("replay", *paths, record(tmp_path / "good.wav", PHRASE), "--out", tmp_path / "o")
    assert (status, said.count("good.mid")) == (1, 1)
    for line, (name, reason) in zip(errors.splitlines(), reasons.items(), strict=True):
        assert name in line
        assert reason in line


def test_a_file_that_is_cut_off_is_read_as_far_as_it_goes(sideman, tmp_path):
    path = record(tmp_path / "x.flac", OPENING)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    status, _, errors = sideman("harmonize", path, "--out", tmp_path)
    assert (status, "damaged" in errors) == (0, True)
    assert melody(tmp_path / "x.mid")[1][:6] == pitches(OPENING)[:6]


def test_samples_that_are_no_numbers_count_as_silence(tmp_path):
    sound = sung(PHRASE)
    sound[[100, 200, 300]] = np.nan, np.inf, 1e30
    soundfile.write(tmp_path / "x.wav", sound, 16_000, "FLOAT")
    assert [note.data[1] for note in heard(tmp_path / "x.wav")] == pitches(PHRASE)


def test_a_recording_has_no_clock_but_may_be_given_a_tempo(sideman, tmp_path):
    path = record(tmp_path / "x.wav", PHRASE)
    assert "carries no --clock file" in sideman("harmonize", path, "--out", tmp_path, "--clock", "file")[2]
    assert sideman("harmonize", path, "--out", tmp_path, "--clock", "fixed", "--tempo", 120)[0] == 0
