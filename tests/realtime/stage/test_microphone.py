"""The page's microphone, in Chromium, which takes a file for it."""

import json
import socket

import numpy as np
import pytest
from playwright.sync_api import expect
from stage_alone import stage_alone
from studio import chromium_browser, need, page_socket, playing, tab, take_rows
from voices import pitches, record, starts

PHRASE = "C4 E4 G4 E4 F4 A4:20"
ALLOWED = {"permissions": ["microphone"]}
SPY = """const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async wishes => {
  const stream = await ask(wishes);
  window.track = stream.getTracks()[0];
  return stream;
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    need("chromium")
    voice = record(tmp_path_factory.mktemp("voice") / "voice.wav", f"-:3 {PHRASE}", 48_000)
    flags = "--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={voice}"
    with chromium_browser(*flags, "--deny-permission-prompts") as browser:
        yield browser


@pytest.mark.usefixtures("need")
def test_a_voice_gets_a_band_and_a_closed_tab_leaves_no_note(browser, tmp_path):
    options = "--take", tmp_path / "x.take", "--mute", "chords,bass,drums"
    with playing(*options, page=True, api="") as process, page_socket(process) as other:
        with tab(browser, process.address, **ALLOWED) as page:
            page.wait_for_selector("body:not(.offline)")
            page.get_by_role("button", name="Microphone").press("Enter")
            expect(page.locator("#heard")).to_have_text("A4")
            expect(page.locator("#chord")).not_to_have_class("resting")
            page.wait_for_function("() => document.getElementById('microphone-level').value > -30")
            assert page.locator("#level").evaluate("meter => meter.value") == 0  # The voice is not sounded.
        while not any(row[1:] == ["sung", [0x80, 69, 0]] for row in json.loads(other.recv(10))):
            pass
    rows = take_rows(tmp_path / "x.take", "in")
    struck = [row for row in rows if row[2][0] == 0x90]
    assert [row[2][1] for row in struck] == pitches(PHRASE)
    assert np.diff([row[3] / 1e6 for row in struck]) == pytest.approx(np.diff(starts(PHRASE)), abs=0.04)
    assert [row[2][1] for row in rows if row[2][0] == 0x80] == pitches(PHRASE)


@pytest.fixture
def stage():
    """Yields the stage's address, and a function that waits for the sound process's next line of a kind."""
    ours, theirs = socket.socketpair()
    ours.settimeout(20)
    with ours, ours.makefile() as lines, stage_alone(sound=theirs) as (address, _):
        yield address, lambda kind: next(row for row in map(json.loads, lines) if row[0] == kind)


def click(page):
    page.locator("#sing").press("Enter")


def test_a_device_is_chosen_and_nothing_is_done_to_its_sound(browser, stage):
    address, sent = stage
    with tab(browser, address, **ALLOWED) as page:
        page.evaluate(f"() => {{ {SPY} }}")
        click(page)
        sent("sound")
        wishes = page.evaluate("track.getSettings()")
        assert not any(wishes[name] for name in ("noiseSuppression", "autoGainControl", "echoCancellation"))
        page.get_by_label("Device").select_option(label="Fake Audio Input 2", force=True)
        page.wait_for_function("() => track.label === 'Fake Audio Input 2'")
        page.locator("#cancel-echo").press("Space")
        page.wait_for_function("() => track.getSettings().echoCancellation")
        page.evaluate("track.dispatchEvent(new Event('ended'))")
        expect(page.locator("#reports")).to_contain_text("unplugged")
        expect(page.locator("#sing")).to_have_attribute("aria-pressed", "false")
        page.reload()
        expect(page.locator("#microphone-device :checked")).to_have_text("Fake Audio Input 2")


def test_the_latest_tab_takes_the_microphone(browser, stage):
    address, sent = stage
    with tab(browser, address, **ALLOWED) as first, tab(browser, address, **ALLOWED) as second:
        for page in (first, second):
            click(page)
            sent("open")
        expect(first.locator("#reports")).to_contain_text("Another tab")
        sent("sound")
        click(second)
        sent("close")


def test_a_refusal_and_a_shared_page_are_explained(browser, stage):
    with tab(browser, stage[0]) as page:
        click(page)
        expect(page.locator("#reports")).to_contain_text("The browser may not use the microphone")
        expect(page.locator("#sing")).to_have_attribute("aria-pressed", "false")
        page.evaluate("delete Navigator.prototype.mediaDevices")  # as at any address but this computer's own
        click(page)
        expect(page.locator("#reports")).to_contain_text("shared page no microphone")
