"""The page's microphone, in Chromium, which takes a file for it."""

import json
import socket
from itertools import groupby

import numpy as np
import pytest
from page_socket import PageSocket
from playwright.sync_api import expect
from stage_alone import stage_alone
from studio import need, page_socket, playing, tab, take_rows
from voices import pitches, record, singing_browser, starts

PHRASE = "C4 E4 G4 E4 F4 A4:20"
SPY = """() => {
  const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async wishes => {
    const stream = await ask(wishes);
    window.track = stream.getTracks()[0];
    return stream;
  };
}"""
REPLUG = """async () => {
  const { mediaDevices } = navigator, list = mediaDevices.enumerateDevices;
  for (const found of [async () => [], list]) {
    mediaDevices.enumerateDevices = found;
    mediaDevices.dispatchEvent(new Event("devicechange"));
    await new Promise(done => setTimeout(done));
  }
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    need("chromium")
    voice = record(tmp_path_factory.mktemp("voice") / "voice.wav", f"-:1 {PHRASE}", 48_000)
    with singing_browser(voice) as browser:
        yield browser


@pytest.mark.usefixtures("need")
def test_a_voice_gets_a_band_and_a_closed_tab_leaves_no_note(browser, tmp_path):
    options = "--take", tmp_path / "x.take", "--mute", "chords,bass,drums"
    with playing(*options, page=True, api="") as process, page_socket(process) as other:
        with page_socket(process, route="microphone?rate=16000") as early:  # The voice must not start too soon.
            while not any(row[1] == "listening" for row in json.loads(other.recv())):
                early.send(bytes(640))
        with tab(browser, process.address, permissions=["microphone"]) as page:
            page.wait_for_selector("body:not(.offline)")
            page.get_by_role("button", name="Microphone").press("Enter")
            expect(page.locator("#heard")).to_have_text("A4")
            expect(page.locator("#chord")).not_to_have_class("resting")
            page.wait_for_function("() => document.getElementById('microphone-level').value > -30")
            assert page.locator("#level").evaluate("meter => meter.value") == 0  # The voice is not sounded.
        while not any(row[1:] == ["sung", [0x80, 69, 0]] for row in json.loads(other.recv(10))):
            pass
    rows = take_rows(tmp_path / "x.take", "in")
    on, off = ([row for row in rows if row[2][0] == status] for status in (0x90, 0x80))
    struck = [next(same) for _, same in groupby(on, lambda row: row[2][1])]  # A busy browser may drop some sound.
    assert [row[2][1] for row in struck] == pitches(PHRASE)
    assert np.diff([row[3] / 1e6 for row in struck]) == pytest.approx(np.diff(starts(PHRASE)), abs=0.04)
    assert [row[2][1] for row in off] == [row[2][1] for row in on]


def test_permission_devices_and_other_tabs(browser):
    ours, theirs = socket.socketpair()
    ours.settimeout(20)
    with ours, ours.makefile() as lines, stage_alone(sound=theirs) as (address, _), tab(browser, address) as page:

        def sends(kind):
            return next(row for row in map(json.loads, lines) if row[0] == kind)

        def goes_off(why):
            expect(page.locator("#reports")).to_contain_text(why)
            expect(button).to_have_attribute("aria-pressed", "false")

        (button := page.locator("#sing")).press("Enter")
        goes_off("The browser may not use the microphone")

        page.context.grant_permissions(["microphone"])
        page.evaluate(SPY)
        button.press("Enter")
        sends("sound")
        expect(page.locator("#microphone")).to_contain_text("Getting ready")  # No sound process answers here.
        wishes = page.evaluate("track.getSettings()")
        assert not any(wishes[name] for name in ("noiseSuppression", "autoGainControl", "echoCancellation"))
        page.get_by_label("Device").select_option(label="Fake Audio Input 2", force=True)
        page.wait_for_function("() => track.label === 'Fake Audio Input 2'")
        page.get_by_label("Remove the loudspeakers' echo").press("Space")
        page.wait_for_function("() => track.getSettings().echoCancellation")
        page.evaluate("track.dispatchEvent(new Event('ended'))")
        goes_off("unplugged")
        page.evaluate(REPLUG)
        expect(button).to_have_attribute("aria-pressed", "true")

        page.reload()
        expect(page.locator("#microphone-device :checked")).to_have_text("Fake Audio Input 2")
        with page.expect_websocket(lambda opened: "microphone" in opened.url) as opening:
            button.press("Enter")
        opening.value.wait_for_event("framesent")
        with PageSocket(address, "microphone?rate=8000") as other:
            goes_off("Another tab")
            while sends("open")[2] != 8000:
                pass
            for block in (b"odd", "text", bytes(4)):
                other.send(block)
            assert sends("sound")[2] == "AAAAAA=="
        sends("close")

        page.evaluate("delete Navigator.prototype.mediaDevices")  # as at any address but this computer's own
        button.press("Enter")
        goes_off("shared page no microphone")
