"""Reads the notes out of a sound file, a block at a time."""

from pathlib import Path
from typing import NamedTuple

from sideman.engine.base.errors import SidemanError
from sideman.engine.events import Heard, Midi
from sideman.engine.time.units import SECOND

READABLE = ".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff"
UNREADABLE = ".m4a", ".aac", ".mp4", ".mov", ".webm", ".wma", ".amr", ".3gp"  # as phones make them
LONGEST = 2 * 60 * 60  # seconds
BLOCK = 2**15  # samples, in all the channels
UNKNOWN = 2**62  # A file that claims more frames does not know its length.


class Recording(NamedTuple):
    events: list[Heard | Midi]
    end: int
    is_whole: bool  # If not, it was read as far as the damage.


def is_recording(path: Path) -> bool:
    return path.suffix.lower() in READABLE + UNREADABLE


def read_recording(path: Path) -> Recording:
    import soundfile  # Most runs read no sound, and start sooner without these.

    from sideman.realtime.sound.hearing import Hearing

    if path.suffix.lower() in UNREADABLE:
        raise SidemanError(f"{path.suffix} files cannot be read; convert it to WAV, FLAC, Ogg or MP3")
    events: list[Heard | Midi] = []
    frames, is_whole = 0, True
    with path.open("rb") as source:
        try:
            with soundfile.SoundFile(source.fileno(), closefd=False) as file:
                hearing = Hearing(file.samplerate)
                _check_length(file.frames * (file.frames < UNKNOWN), file.samplerate)
                while len(block := file.read(BLOCK // file.channels, "float32", always_2d=True)):
                    _check_length(frames := frames + len(block), file.samplerate)
                    events += hearing.hear(block)
        except soundfile.SoundFileError:
            if not events:
                raise SidemanError("it is not a WAV, FLAC, Ogg or MP3 file, or is damaged") from None
            is_whole = False
    if not any(type(event) is Heard for event in events):
        raise SidemanError("no notes can be heard in it" if frames else "it holds no sound")
    return Recording(events + hearing.tracker.finish(), frames * SECOND // file.samplerate, is_whole)


def _check_length(frames: int, rate: int) -> None:
    if frames > LONGEST * rate:
        raise SidemanError(f"it is longer than the limit of {LONGEST // 3600} hours")
