"""Each part's volume and instrument, on the page and at a MIDI output."""

import pytest
from playwright.sync_api import expect
from studio import Peer, playing, tab

from sideman.realtime.live.settings_file import settings_path

# This renders a note with the page's mix, and returns its kind of source, and its level and pitch after three seconds.
NOTE = """async ([part, pitch]) => {
  const { Sound } = await import("./sound.js"), rate = 44100, Context = AudioContext;
  const offline = Object.defineProperty(new OfflineAudioContext(1, 4 * rate, rate), "state", { value: "running" });
  window.AudioContext = function () { return offline; };
  const sound = new Sound();
  window.AudioContext = Context;
  sound.play(part, [0x90 | part, pitch, 100]);
  const source = sound.part(part).notes.get(pitch).sources[0].constructor.name;
  const late = (await sound.audio.startRendering()).getChannelData(0).subarray(3 * rate);
  const likeness = lag => late.subarray(lag).reduce((sum, sample, n) => sum + sample * late[n], 0);
  const period = Array.from({ length: 80 }, (_, n) => 60 + n).reduce((a, b) => likeness(a) > likeness(b) ? a : b);
  return { source, level: Math.sqrt(likeness(0) / rate), hertz: rate / period };
}"""


def test_volumes_and_instruments_reach_the_page_and_the_outputs_and_are_kept(jack, need, browser):
    need("fluidsynth")
    with playing("--pattern", "block", page=True) as process, Peer() as peer:
        with tab(browser, process.address, has_touch=True) as page:
            page.get_by_role("combobox", name="Chords instrument").select_option(label="Flute")
            assert peer.comes_to(lambda: (0xC1, 73) in peer.heard)
            own = page.evaluate(NOTE, [1, 69])
            page.get_by_role("checkbox", name="Sampled instruments").tap()
            assert peer.comes_to(lambda: page.evaluate(NOTE, [1, 69])["source"] == "AudioBufferSourceNode", 60)
            sampled = page.evaluate(NOTE, [1, 69])
            assert own["source"] == "OscillatorNode"
            assert sampled["hertz"] == pytest.approx(440, rel=0.02)
            assert 0.25 < sampled["level"] / own["level"] < 4  # It is still sounding, long after its sample's end.

            (slider := page.get_by_role("slider", name="Chords volume")).tap()
            assert peer.comes_to(lambda: any(data[:2] == (0xB1, 7) for data in peer.heard))
            volume = int(slider.input_value())
            assert 50 < volume < 77
            assert page.evaluate(NOTE, [1, 69])["level"] < 0.7 * sampled["level"]
            page.get_by_role("slider", name="Drums volume").press("Home")
            assert peer.comes_to(lambda: (0xB9, 7, 0) in peer.heard)

            page.reload()
            expect(slider).to_have_value(str(volume))
            expect(page.get_by_role("combobox", name="Chords instrument")).to_have_value("73")
        peer.send((0x90, 72, 80))
        assert peer.hears_notes()
    assert {data for data in peer.heard if data[0] == 0xC1} == {(0xC1, 73)}
    kept = {"instruments = chords 74", "sampled = on", f"volumes = chords {volume}, drums 0"}
    assert kept <= set(settings_path().read_text().splitlines())
