"""Finds FluidSynth and a sound font, and runs it as a synth or on a file."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from sideman.engine.base.errors import SidemanError

PREFIXES = "/usr", "/usr/local", "/opt/homebrew"  # Homebrew uses the second on Intel Macs.
FONT_FOLDERS = "share/sounds/sf2", "share/sounds/sf3", "share/soundfonts", "share/fluid-synth/sf2"
MAC_FONT_FOLDER = "Library/Audio/Sounds/Banks"
INSTALLING = "on Debian, sudo apt install fluidsynth timgm6mb-soundfont; on macOS, brew install fluid-synth"
DRIVERS = {"jack": ("-m", "jack", "-a", "jack", "-j"), "alsa": ("-m", "alsa_seq"), "core": ("-m", "coremidi")}


def fluidsynth(font: Path | None, *options: str) -> list[str]:
    """Returns the command line that runs FluidSynth with the given sound font, or the largest one installed."""
    if not (program := shutil.which("fluidsynth")):
        raise SidemanError(f"this needs FluidSynth: {INSTALLING}")
    folders = [Path(prefix, folder) for prefix in (*PREFIXES, Path(program).parent.parent) for folder in FONT_FOLDERS]
    folders += Path.home() / MAC_FONT_FOLDER, Path("/", MAC_FONT_FOLDER)
    fonts = (path for folder in folders for path in folder.glob("*.[sS][fF][23]") if path.is_file())
    if not (font := font or max(fonts, key=lambda path: path.stat().st_size, default=None)):
        raise SidemanError("FluidSynth needs a General MIDI sound font; name one with --soundfont")
    with font.open("rb") as file:
        if file.read(12)[8:] != b"sfbk":
            raise SidemanError(f"{font} is not a sound font")
    return [program, "-q", "-g", "0.5", *options, str(font.absolute())]


def rendered(score: bytes, font: Path | None, *options: str) -> bytes:
    """Returns the sound of a MIDI file, as a WAV file."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "score.mid")).write_bytes(score)
        sound = path.with_suffix(".wav")
        command = [*fluidsynth(font, "-n", "-F", str(sound), "-r", "44100", *options), str(path)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        if done.returncode or "error" in done.stderr or not sound.exists():
            raise SidemanError(f"FluidSynth failed: {done.stderr.strip()[-200:]}")
        return sound.read_bytes()


class Synth:
    """Runs FluidSynth with a pipe for its commands, so that it exits when Sideman does, however that happens."""

    def __init__(self, font: Path | None, api: str) -> None:
        if api not in DRIVERS:
            raise SidemanError("Sideman cannot start FluidSynth on this MIDI system; start a synth yourself")
        self._command = fluidsynth(font, *DRIVERS[api])
        self._process = self._start()

    def restart(self) -> None:
        """Starts FluidSynth again, since it does not reconnect to a new JACK server by itself."""
        self._process.kill()
        self.close()
        self._process = self._start()

    def close(self) -> None:
        with self._process:
            self._process.terminate()

    def _start(self) -> subprocess.Popen[bytes]:
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        return subprocess.Popen(self._command, stdin=pipe, stdout=quiet, stderr=quiet, start_new_session=True)
