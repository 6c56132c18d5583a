import json
import signal

import psutil
import pytest
from playwright.sync_api import expect
from scores import left_on, played
from studio import Peer, chromium, page_socket, playing, take_rows, wait_for

from sideman.engine.events import Midi
from sideman.realtime.live.settings_file import settings_path
from sideman.realtime.takes.take import read_take

# Batches are sent a quarter of a second apart. Two are held up on their way, and the last is to sound at once.
HELD_UP = """async () => {
  const audio = { baseLatency: .01 }, timing = new (await import("./timing.js")).Timing(audio);
  return [[5, 1], [5.262, 1], [5.503, 1], [5.75, 0]].map(([arrival, scheduled], n) => {
    audio.currentTime = arrival;
    timing.hear(9e8 + n * 25e4, scheduled * (9e8 + n * 25e4 + 2e4));
    return timing.when;
  });
}"""


def is_sounding(page, sounding=True):
    """By the meter on the page's audio output."""
    for _ in range(100):
        level = page.locator("#level").evaluate("meter => meter.value")
        if level > 0.15 if sounding else level < 0.03:
            return sounding
        page.wait_for_timeout(50)
    return not sounding


def test_with_no_midi_system_the_pages_keys_bring_chords_and_sound(need, tmp_path):
    need("chromium")
    with playing("--take", tmp_path / "x.take", page=True, api="") as process, chromium(process.address) as page:
        assert not is_sounding(page, False)
        page.keyboard.down("a")
        expect(page.locator("#chord")).to_have_text("C")
        expect(page.locator("#key")).to_have_text("C major")
        expect(page.locator("#latency")).to_contain_text("ms")
        assert is_sounding(page)
        page.check("#numerals")
        expect(page.locator("#chord")).to_have_text("I")
        page.evaluate("dispatchEvent(new Event('blur'))")
        expect(page.locator("#keys .down")).to_have_count(0)
        page.click("[data-order=panic]")
        assert not is_sounding(page, False)

        with page_socket(process) as other:  # a note that the page does not sound itself: this is the band alone
            other.send(json.dumps(["midi", [0x90, 67, 100]]))
            page.click("[data-order=hold]")
            page.select_option("[data-setting=pattern]", "pad")
            assert is_sounding(page)
        page.click("[data-order=panic]")

        page.click("#example")
        expect(page.locator("#tempo")).to_contain_text("11", timeout=8000)
        process.terminate()
        expect(page.locator("#notice")).to_contain_text("not running")
        assert not is_sounding(page, False)
        process.wait()
    assert [row[2] for row in take_rows(tmp_path / "x.take", "in")[:4]] == [
        [0x90, 60, 84], [0x80, 60, 0], [0x90, 67, 100], [0x80, 67, 0],
    ]  # fmt: skip


def test_start_plays_a_chart_which_is_shown_transposed_and_placed_on_the_audio_clock(need, tmp_path):
    need("chromium")
    (chart := tmp_path / "one.chart").write_text("| C |")
    options = "--song", chart, "--tempo", 240, "--pattern", "pop"
    with playing(*options, page=True, api="") as process, chromium(process.address) as page:
        page.select_option("[data-setting=transpose]", label="For B♭ (+2)")
        page.click("[data-order=start]")
        expect(page.locator("#chord")).to_have_text("D")
        assert is_sounding(page)
        assert page.evaluate(HELD_UP) == pytest.approx([5.02, 5.27, 5.52, 0])


def test_the_page_picks_ports_learns_a_pad_and_is_remembered(jack, need):
    need("chromium")
    with Peer("<b>keys", plugged=False) as keys:
        with playing("--pattern", "block", page=True) as process, chromium(process.address) as page:
            page.select_option("[data-setting=outputs]", "<b>keys synth:port")
            expect(page.locator("#sound [value=daw]")).to_have_attribute("aria-pressed", "true")
            page.click("text=Pedals and pads")
            page.click("[data-learn='mute drums']")
            expect(page.locator("[data-learn='mute drums']")).to_have_text("Press it now")
            keys.play(
                [Midi(n, data) for n, data in enumerate([(0xFE,), (0xF8,), *[(0x99, 36, 90), (0x89, 36, 0)] * 2])]
            )
            expect(page.locator("[data-order='mute drums']")).to_have_attribute("aria-pressed", "false")
            page.set_viewport_size({"width": 360, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert "pad36 = mute drums" in settings_path().read_text()
        with playing(page=True) as process:
            assert "Playing to <b>keys synth:port" in process.greeting


def test_wiring_choices_stand_and_learning_leaves_the_music_alone(jack, need):
    need("chromium")
    with (
        Peer("keys", plugged=False) as keys,
        playing("--pattern", "block", "--keep-going", page=True) as process,
        chromium(process.address) as page,
    ):
        output, thru = page.locator("[data-setting=outputs]"), page.locator("[data-setting=thru]")
        page.click("#sound [value=page]")
        thru.click()
        output.select_option("keys synth:port")
        expect(page.locator("#route")).to_have_text("The band sounds here, and goes to keys synth:port too.")
        page.click("#sound [value=piano]")
        expect(page.locator("#route")).to_have_text("The band goes to keys synth:port, as to a piano.")
        page.click("#sound [value=page]")
        expect(page.locator("#route")).to_contain_text("sounds here")
        expect(output).to_have_value("keys synth:port")
        expect(thru).not_to_be_checked()

        page.click("text=Channels")
        page.focus("[data-part=bass]")
        for channel, heard in (("4", "false"), ("5", "true")):
            page.keyboard.press("ArrowDown")
            page.locator("[data-order='mute drums']").dispatch_event("click")
            expect(page.locator("[data-order='mute drums']")).to_have_attribute("aria-pressed", heard)
            expect(page.locator("[data-part=bass]")).to_have_value(channel)

        page.click("text=Pedals and pads")
        (learn := page.locator("[data-learn=hold]")).click()
        expect(learn).to_have_text("Press it now")
        keys.play([Midi(0, data) for data in ((0x90, 60, 80), (0xB0, 64, 127), (0xB0, 11, 127), (0xB0, 64, 0))])
        expect(page.locator("#chord")).to_have_text("C")
        hold = page.locator("[data-order=hold]")
        for unbind in (True, False):
            keys.play([Midi(0, (0xB0, 80, value)) for value in (127, 0, 127)])
            expect(learn).to_have_text("cc80 ✕")
            expect(hold).to_have_attribute("aria-pressed", "true")
            learn.click() if unbind else keys.output.delete()
            expect(hold).to_have_attribute("aria-pressed", "false")
            if unbind:
                learn.click()
                expect(learn).to_have_text("Press it now")


@pytest.mark.parametrize("number", [signal.SIGSTOP, signal.SIGKILL])
def test_a_stalled_or_killed_page_changes_nothing(jack, tmp_path, sideman, number):
    options = "--clock", "fixed", "--pattern", "rock", "--take", tmp_path / "x.take"
    with playing(*options, page=True) as process, Peer() as peer:
        children = psutil.Process(process.pid).children()
        (stage,) = [child for child in children if child.net_connections("tcp")]
        stage.send_signal(number)
        bends = [Midi(time, (0xE0, time % 100, 64)) for time in range(0, 2_000_000, 301)]  # more than its socket holds
        peer.play(sorted(played("C5 E5 G5 E5 F5 A5") + bends))
        process.terminate()
        assert process.wait(10) == 0
        peer.listen(0.1)
    assert peer.heard == [message.data for message in read_take(tmp_path / "x.take").sent]
    assert len(take_rows(tmp_path / "x.take", "beat")) >= 6
    assert {row[2] for row in take_rows(tmp_path / "x.take", "order")} <= {"delay"}
    assert left_on(peer.heard) == []


def test_it_listens_on_loopback_alone_and_passes_over_nonsense():
    with playing(page=True, api="") as process:
        listening = [
            c.laddr.ip for child in psutil.Process(process.pid).children() for c in child.net_connections("tcp")
        ]
        assert listening == ["127.0.0.1"]
        with page_socket(process) as page:
            for text in (
                "?",
                "[]",
                '["midi", [144, 300]]',
                '["midi", [144, 1.5, 1]]',
                '["order", "pattern", "/etc/x"]',
            ):
                page.send(text)
            wait_for(process, "no pattern called", 10)
            page.send("x" * 5000)
            with pytest.raises(EOFError):
                list(iter(page.recv, None))
        assert process.poll() is None
