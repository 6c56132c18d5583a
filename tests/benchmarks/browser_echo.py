"""Whether Chromium's echo cancellation helps Sideman to hear a melody over loudspeakers. It needs PulseAudio.

Give a folder of recordings, each NAME.ogg with NAME.notes. Chromium plays the band, and a PulseAudio server of its own
brings that back to the microphone, with the melody. The room has no echo, which is the canceller's easiest case.

With --live, `sideman play` hears each melody on its page as it is by default, and the band is then left alone.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from base64 import b64decode, b64encode
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
from common import some
from hearing import heard, read, scores
from playwright.sync_api import sync_playwright
from stage_alone import stage_alone
from studio import playing, tab, take_rows

from sideman.engine.events import MELODY, Midi
from sideman.engine.sound.tracker import RATE
from sideman.engine.time.units import SECOND
from sideman.models.sound import room, synths
from sideman.realtime.replay.performance import Performance
from sideman.realtime.replay.virtual import replay
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings

ALONE, LOUDNESS = 4, 0.05  # the seconds at the end in which the band plays alone; and the melody's level
PAGE_LOUDNESS, PATIENCE = 0.025, 15  # about the band's level on the page; and the seconds for which it is left alone
MODULES = (
    "null-sink sink_name=speakers rate=48000",
    "null-sink sink_name=room rate=48000",
    "loopback source=speakers.monitor sink=room latency_msec=80 adjust_time=0 source_dont_move=1 sink_dont_move=1",
    "remap-source master=room.monitor source_name=microphone",
)
LISTEN = """async rate => {
  const audio = window.audio = new AudioContext({ sampleRate: rate });
  await audio.audioWorklet.addModule("microphone-worklet.js");
  window.takes = [];
  for (const echoCancellation of [false, true]) {
    const tap = new AudioWorkletNode(audio, "microphone", { channelCount: 1, channelCountMode: "explicit" });
    const wishes = { echoCancellation, noiseSuppression: false, autoGainControl: false }, blocks = [];
    audio.createMediaStreamSource(await navigator.mediaDevices.getUserMedia({ audio: wishes })).connect(tap);
    tap.port.onmessage = ({ data }) => blocks.push(data[1]);
    takes.push(blocks);
  }
}"""
PLAY = """band => {
  const samples = new Float32Array(Uint8Array.fromBase64(band).buffer);
  const buffer = new AudioBuffer({ length: samples.length, sampleRate: audio.sampleRate });
  buffer.copyToChannel(samples, 0);
  const speaker = new AudioBufferSourceNode(audio, { buffer });
  speaker.connect(audio.destination);
  speaker.start();
}"""
COLLECT = "Promise.all(takes.map(async blocks => (await new Blob(blocks).bytes()).toBase64()))"


@contextmanager
def studio(address):
    """Yields a page that has loudspeakers and a microphone, and a function that sings a sound in its room."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(PULSE_SERVER=f"unix:{folder}/socket")
        modules = *MODULES, f"native-protocol-unix socket={folder}/socket auth-anonymous=1"
        script = [*(f"load-module module-{module}" for module in modules), "set-default-source microphone"]
        Path(folder, "script").write_text("\n".join([*script, "set-default-sink speakers"]))
        own = os.environ | dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), folder)
        command = "pulseaudio", "-n", "--exit-idle-time=-1", "-F", f"{folder}/script"

        def sing(sound):
            soundfile.write(f"{folder}/voice.wav", sound, RATE)
            subprocess.run(["paplay", "-d", "room", "--latency-msec=100", f"{folder}/voice.wav"], check=True)

        server = subprocess.Popen(command, env=own, stderr=subprocess.DEVNULL)
        options = {"executable_path": shutil.which("chromium"), "ignore_default_args": ["--mute-audio"]}
        try:
            with (
                sync_playwright() as driver,
                driver.chromium.launch(**options) as browser,
                tab(browser, address, permissions=["microphone"]) as page,
            ):
                page.click("h1")
                yield page, sing
        finally:
            server.terminate()
            server.wait()


def in_line(sound, voice):
    size = len(sound) + len(voice)
    likeness = np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(voice, size).conj())
    return sound[np.abs(likeness[: 6 * RATE]).argmax() :][: len(voice)]


def scene(path, seconds, decibels, soundfont):
    """Returns the true notes, the band's messages, and the microphone's sound as it is and with the echo cancelled."""
    voice, truth = read(path), np.loadtxt(path.with_suffix(".notes"))
    seconds = min(seconds, len(voice) // RATE)
    voice = np.pad(voice[: seconds * RATE], (0, ALONE * RATE))
    voice *= LOUDNESS / room.loudness(voice)
    actions = replay(Performance(heard(voice), (seconds + ALONE) * SECOND), Rig(Settings(keep_going=True)))
    messages = [action for action in actions if type(action) is Midi and action.data[0] & 0x0F != MELODY]
    band = synths.sampled([messages], seconds + ALONE, soundfont)[0, : len(voice)]
    band *= LOUDNESS / room.loudness(band) * 10 ** (-decibels / 20)
    with stage_alone() as (address, _), studio(address) as (page, sing):
        page.evaluate(LISTEN, RATE)
        page.wait_for_timeout(2000)
        page.evaluate(PLAY, b64encode(band.astype(np.float32).tobytes()).decode())
        sing(voice)
        sounds = [in_line(np.frombuffer(b64decode(take), np.float32), voice) for take in page.evaluate(COLLECT)]
    return truth[truth[:, 0] < seconds], messages, *sounds


def report(scenes):
    rows = []
    for truth, messages, *sounds in scenes:
        alone = [20 * np.log10(sound[(1 - ALONE) * RATE : -RATE].std() + 1e-5) for sound in sounds]
        rows.append([*(scores(heard(sound, messages), truth)[0] for sound in sounds), alone[0] - alone[1]])
    print("note_f {:.3f} as it is, and {:.3f} cancelled; the band alone falls by {:.0f} dB".format(*np.mean(rows, 0)))


def left_alone(path, seconds, decibels):
    """Says how many notes were heard in the melody and after it, and how soon the band stopped."""
    voice = read(path)[: seconds * RATE]
    voice *= PAGE_LOUDNESS * 10 ** (decibels / 20) / room.loudness(voice)
    with tempfile.TemporaryDirectory() as folder:
        options = {"page": True, "api": "", "env": {"XDG_CONFIG_HOME": folder}}
        with playing("--take", take := Path(folder, "x.take"), **options) as process, studio(process.address) as parts:
            page, sing = parts
            page.click("body:not(.offline) #sing")
            page.wait_for_selector("#microphone-level")
            sing(np.pad(voice, (0, RATE // 2)))
            page.click("[data-order=hold]", click_count=2)  # This marks the moment in the take.
            page.wait_for_timeout(PATIENCE * 1000)
        mark = max(row[0] for row in take_rows(take, "order") if row[2] == "hold")
        late = [row[0] > mark for row in take_rows(take, "in") if len(row) > 3]
        stop = (take_rows(take, "chord")[-1][0] - mark) / SECOND
    print(f"{path.name}: {late.count(False)} notes, {sum(late)} in the band alone, which stopped {stop:.1f} s later")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--most", type=int, default=6, help="use only this many, evenly spread")
    parser.add_argument("--seconds", type=int, default=20, help="of each")
    parser.add_argument("--down", type=float, default=10, help="decibels by which the band is under the player")
    parser.add_argument("--soundfont", type=Path, default=Path("/usr/share/sounds/sf2/TimGM6mb.sf2"))
    parser.add_argument("--live", action="store_true", help="see whether the page's band follows itself")
    options = parser.parse_args()
    paths = some(sorted(options.folder.glob("*.ogg")), options.most)
    for path in paths if options.live else ():
        left_alone(path, options.seconds, options.down)
    if not options.live:
        report(scene(path, options.seconds, options.down, options.soundfont) for path in paths)
