"""Small MIDI files for tests."""

import mido
from scores import notes


def track(text, name="", channel=0, up=0, ticks=480, extra=()):
    """`extra` holds more messages, each with its beat."""
    timed = list(extra)
    for start, end, pitch in notes(text, up):
        timed.append((start, mido.Message("note_on", channel=channel, note=pitch, velocity=80)))
        timed.append((end, mido.Message("note_off", channel=channel, note=pitch)))
    made, now = mido.MidiTrack([mido.MetaMessage("track_name", name=name)]), 0
    for beat, message in sorted(timed, key=lambda pair: pair[0]):
        made.append(message.copy(time=round(beat * ticks) - now))
        now = round(beat * ticks)
    return made


def save(path, *tracks, ticks=480):
    path.parent.mkdir(parents=True, exist_ok=True)
    mido.MidiFile(ticks_per_beat=ticks, tracks=list(tracks)).save(path)
    return path


def rows(path):
    return [line.split() for line in path.read_text().splitlines()]
