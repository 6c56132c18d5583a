"""These tests share one Sideman, with no MIDI system, and one browser. Each starts with a silent band."""

import signal
import socket
import time
from itertools import combinations

import psutil
import pytest
from playwright.sync_api import expect
from stage_alone import stage_alone
from studio import DESKTOP, playing, tab, take_rows

UPRIGHT, SIDEWAYS = {"width": 360, "height": 640}, {"width": 740, "height": 340}
WATCH_THE_ROLL = """() => {
  const pen = document.getElementById("roll").getContext("2d"), { clearRect, fillText } = pen;
  pen.clearRect = (...box) => { window.written = []; clearRect.apply(pen, box); };
  pen.fillText = (text, x, y) => {
    const size = pen.measureText(text);
    written.push({ text, left: x, right: x + size.width, top: y - size.actualBoundingBoxAscent, bottom: y });
    fillText.call(pen, text, x, y);
  };
}"""
COUNT_WAKE_LOCKS = """() => {
  window.locks = 0;
  navigator.wakeLock.request = async () => ({ number: ++locks, release() { locks--; this.onrelease(); } });
}"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage")
    options = "--take", folder / "x.take", "--keep-going", "--clock", "fixed", "--tempo", 200
    with playing(*options, page=True, api="", env={"XDG_CONFIG_HOME": str(folder)}) as process:
        process.take, process.settings = folder / "x.take", folder / "sideman" / "settings.txt"
        yield process


@pytest.fixture(scope="module")
def first_tab(browser, running):
    with tab(browser, running.address) as page:
        page.wait_for_selector("body:not(.offline)")
        yield page


@pytest.fixture
def page(first_tab):
    choose(first_tab, "pattern", "pad")
    yield first_tab
    first_tab.set_viewport_size(DESKTOP)
    first_tab.keyboard.press("Escape")
    settle(first_tab)


def hear(page, sounding=True):
    page.wait_for_function(f"() => document.getElementById('level').value {'> .15' if sounding else '< .03'}")


def choose(page, setting, value):
    page.select_option(f"[data-setting={setting}]", value)


def settle(page):
    """Waits until Sideman has answered everything that the page has sent so far."""
    for pressed in ("false", "true"):
        page.locator("[data-order='mute bass']").dispatch_event("click")
        expect(page.locator("[data-order='mute bass']")).to_have_attribute("aria-pressed", pressed)


def orders(page, running):
    """Returns the orders in the take, once it has them all, but for those that `settle` gives."""
    if not running.take.exists():
        page.keyboard.press("a")
        page.keyboard.press("Escape")
    choose(page, "voicing", voicing := "open" if page.input_value("[data-setting=voicing]") == "close" else "close")
    for _ in range(500):
        rows = take_rows(running.take, "order") if running.take.exists() else []
        if rows and rows[-1][2:] == ["voicing", voicing]:
            return [row for row in rows if row[2] not in ("voicing", "delay") and row[3] not in ("bass", "none")]
        page.wait_for_timeout(30)
    raise AssertionError("the take is behind")


def test_the_style_from_before_a_solo_comes_back(page, running):
    choose(page, "style", "jazz")
    for style in ("blues", "jazz"):
        page.click("[data-setting=solo]")
        expect(page.locator("[data-setting=style]")).to_have_value(style)
    given = [row[2:] for row in orders(page, running) if row[2] in ("solo", "style")]
    assert given == [["style", "jazz"], ["solo", "true"], ["solo", "false"], ["style", "jazz"]]
    assert "style = jazz" in running.settings.read_text()
    choose(page, "style", "auto")


def test_a_solo_from_the_command_line_gives_way_to_the_saved_style_and_a_lost_take_is_reported(browser, tmp_path):
    (tmp_path / "sideman").mkdir()
    (tmp_path / "sideman" / "settings.txt").write_text("style = folk")
    (tmp_path / "<b>file").touch()
    options, env = ("--solo", "--take", tmp_path / "<b>file" / "x.take"), {"XDG_CONFIG_HOME": str(tmp_path)}
    with playing(*options, page=True, api="", env=env) as process, tab(browser, process.address) as page:
        expect(page.locator("[data-setting=solo]")).to_be_checked()
        page.click("[data-setting=solo]")
        expect(page.locator("[data-setting=style]")).to_have_value("folk")

        page.keyboard.press("a")
        (tmp_path / "sideman").rename(tmp_path / "gone")
        (tmp_path / "sideman").touch()
        for pattern in ("pad", "block"):
            choose(page, "pattern", pattern)
        settle(page)
        warnings = page.locator("#warnings p")
        expect(warnings).to_contain_text(["<b>file", "The settings cannot be saved"])
        expect(warnings).to_have_count(2)
        warnings.first.get_by_text("Dismiss").click()
        expect(warnings).to_have_count(1)
        page.reload()
        expect(warnings).to_contain_text(["The settings cannot be saved"])
        expect(warnings).to_have_count(1)


@pytest.mark.parametrize("how", ["End", "Panic", "another tab"])
def test_end_and_panic_stop_the_example(page, browser, running, how):
    page.click("#example")
    expect(page.locator("#key")).to_contain_text("m")
    if how == "another tab":
        with tab(browser, running.address) as other:
            other.click("[data-order=end]")
            expect(page.locator("#example")).to_have_text("Play the example", timeout=10_000)
    else:
        page.get_by_role("button", name=how).press("Enter")
    assert page.inner_text("#example") == "Play the example"
    expect(page.locator("#chord")).to_have_text("Play or sing")
    assert page.locator("#keys .down").count() == 0


def test_the_example_can_be_stopped_before_it_has_loaded(page):
    waiting = []
    page.route("**/example.json", lambda route: waiting.append(route))
    with page.expect_request("**/example.json"):
        page.click("#example")
    page.keyboard.press("Escape")
    settle(page)
    waiting[0].fulfill(json=[[0, [0x90, 60, 80]], [60, [0x80, 60, 0]]])
    page.wait_for_timeout(400)
    page.unroute("**/example.json")
    assert page.locator("#keys .down").count() == 0


def test_after_end_nothing_of_the_tune_is_shown_and_the_next_has_its_own_key(page):
    for letter, key in (("a", "C major"), ("e", "E♭ major")):
        page.keyboard.press(letter)
        expect(page.locator("#key")).to_have_text(key)
        expect(page.locator("#tempo")).to_contain_text("200")
        expect(page.locator("#groove")).to_contain_text("·")
        page.click("[data-order=end]")
        expect(page.locator("#chord")).to_have_text("Play or sing")
        assert set(page.locator("dd").all_inner_texts()) == {"\N{EN DASH}", ""}
        page.wait_for_timeout(300)  # A note on the heels of the ending would still belong to the old tune.


def test_a_tune_that_comes_round_is_learned_and_one_click_keeps_it(page):
    expect(page.locator("#learned")).to_be_hidden()
    for letter in (verse := "adgkhfsjgdhkafjsgkdhsfadjhfsgaka") + verse[:10]:
        page.keyboard.press(letter, delay=200)
        page.wait_for_timeout(90)
    page.click("[data-order=keep-tune]", timeout=60_000)  # The learner may have kernels to compile.
    expect(page.get_by_text("The tune is now in the songbook")).to_be_visible()


def test_a_touch_that_scrolls_presses_nothing_and_a_tap_counts_from_its_start(page, browser, running):
    with tab(browser, running.address, viewport=UPRIGHT, has_touch=True, is_mobile=True) as phone:
        expect(phone.locator("body")).not_to_have_class("offline")
        finger, earlier = phone.context.new_cdp_session(phone), len(orders(page, running))

        def touch(name, *rises):
            """Touches a button for 0.3 s, and moves up by so many pixels."""
            (button := phone.locator(f"[data-order='{name}']")).scroll_into_view_if_needed()
            box, now, scrolled = button.bounding_box(), time.time(), phone.evaluate("scrollY")
            for rise in (0, *rises):
                kind, point = "touchMove" if rise else "touchStart", {"x": box["x"] + 20, "y": box["y"] + 15 - rise}
                finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point], "timestamp": now - 0.3})
            finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": [], "timestamp": now})
            return scrolled

        for name in ("tap", "panic", "mute drums"):
            phone.wait_for_function("before => scrollY > before", arg=touch(name, 20, 40))
        phone.wait_for_timeout(300)
        touch("tap")
        phone.keyboard.press("Escape")
        settle(phone)
        tap, panic = orders(page, running)[earlier:]
        assert (tap[2], panic[2]) == ("tap", "panic")
        assert panic[0] - tap[0] > 250_000


def test_a_phone_shows_the_chord_and_the_keys_together(page):
    page.keyboard.press("a")
    expect(page.locator("#chord")).to_have_class("")
    for size in (UPRIGHT, SIDEWAYS, {"width": 568, "height": 270}, {"width": 932, "height": 430}):
        page.set_viewport_size(size)
        page.evaluate("scrollTo(0, 0)")
        for part in ("#chord", ":is(#chart, #roll):visible", "#up", "#keys"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


@pytest.mark.parametrize("which", ["the live loop", "the server"])
def test_panic_is_obeyed_while_sideman_is_suspended(page, running, which):
    process = psutil.Process(running.pid)
    if which == "the server":
        (process,) = [child for child in process.children() if child.net_connections("tcp")]
    page.keyboard.press("a")
    expect(page.locator("#keys .band")).not_to_have_count(0)
    hear(page)
    process.send_signal(signal.SIGSTOP)
    try:
        page.click("[data-order=panic]")
        assert page.locator("#keys .band").count() == 0
        expect(page.locator("#notice")).to_contain_text("not answering")
        expect(page.locator("#chord")).to_be_hidden()
        hear(page, sounding=False)
        page.keyboard.press("g")
    finally:
        process.send_signal(signal.SIGCONT)
    expect(page.locator("#notice")).not_to_contain_text("not answering")
    settle(page)
    expect(page.locator("#chord")).to_have_text("Play or sing")


def test_the_band_stays_in_a_tab_that_can_sound_it(page, browser, running):
    page.keyboard.press("a")
    hear(page)
    with tab(browser, "about:blank") as second:
        # Playwright's scripts count as a click, so this tab is kept from sounding until a real one.
        second.add_init_script("""
          window.AudioContext = class extends AudioContext { constructor() { super(); this.suspend(); } };""")
        second.goto(running.address)
        expect(second.locator("#wake")).to_be_visible()
        expect(second.locator("#chord")).to_have_class("")
        page.wait_for_timeout(1500)  # A band that had been taken away would have faded by now.
        hear(page)
        second.click("#wake")
        hear(second)
        hear(page, sounding=False)
    hear(page)


def test_a_tap_is_shown_until_it_is_too_late_for_another(page):
    page.keyboard.press("b")
    expect(page.locator("#chord")).to_have_text("1")
    expect(page.locator("#beats .on")).to_have_count(1)
    expect(page.locator("#chord")).to_have_text("Play or sing")


def test_the_letters_play_and_the_arrows_pick(page):
    (picker := page.locator("[data-setting=pattern]")).select_option("auto")
    picker.focus()
    for letter, pitch in (("s", 62), ("j", 71)):
        page.keyboard.down(letter)
        expect(page.locator(f"#keys [data-pitch='{pitch}']")).to_contain_class("down")
        page.keyboard.up(letter)
    page.keyboard.press("r")
    settle(page)
    expect(picker).to_have_value("auto")
    for value in ("arpeggio", "ballad"):
        page.keyboard.press("ArrowDown")
        settle(page)
        expect(picker).to_have_value(value)
    page.keyboard.down("a")
    page.keyboard.press("Space")
    expect(page.locator("#keys .down")).to_have_count(0)
    for key in ("s", "w", "Enter"):
        page.keyboard.press(key)
    settle(page)
    assert picker.input_value() in ("swing", "shuffle")
    expect(picker).to_be_focused()


def test_messages_leave_at_once(browser):
    with stage_alone() as (address, _), tab(browser, address) as page:
        expect(page.locator("#notice")).to_contain_text("Getting ready")
        delays = []
        for connection in psutil.Process().net_connections("tcp"):
            if connection.raddr and f":{connection.laddr.port}/" in address:
                with socket.fromfd(connection.fd, socket.AF_INET, socket.SOCK_STREAM) as served:
                    delays.append(not served.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))
        assert False in delays


def test_each_tap_is_shown_and_then_the_count(browser):
    with stage_alone() as (address, tell), tab(browser, address) as page:
        expect(page.locator("#notice")).to_contain_text("Getting ready")
        page.clock.install(time=0)
        page.clock.pause_at(3600)
        for number in (2, 3):
            tell([0, "tap", number, f"{number}/4", 112.0], [0, "beat", number, f"{number}/4", 112.0])
            expect(page.locator("#tempo")).to_have_text(f"112 · {number}/4")
            expect(page.locator("#chord")).to_have_text(str(number))
            expect(page.locator("#beats i")).to_have_class([""] * (number - 1) + ["on"])


def test_the_screen_stays_on_until_long_after_the_last_chord(browser):
    with stage_alone() as (address, tell), tab(browser, address) as page:
        expect(page.locator("#notice")).to_contain_text("Getting ready")
        page.clock.install(time=0)
        page.evaluate(COUNT_WAKE_LOCKS)
        for root, minutes, held in ("C", 6, 1), ("F", 6, 1), ("G", 11, 0), ("C", 1, 1):
            tell([0, "chord", f"{root}:maj", root, "C major"])
            expect(page.locator("#chord")).to_have_text(root)
            page.clock.fast_forward(minutes * 60_000)
            assert page.evaluate("locks") == held


def test_notes_are_named_and_quick_chords_do_not_overprint(browser):
    with stage_alone() as (address, tell), tab(browser, address) as page:
        expect(page.locator("#notice")).to_contain_text("Getting ready")
        names = [page.inner_text(f"#keys [data-pitch='{pitch}'] span") for pitch in (36, 59, 60, 61, 70)]
        assert names == ["C2", "B", "C4", "C♯", "B♭"]
        page.evaluate(WATCH_THE_ROLL)
        for root in ("Db", "Eb", "Gb", "Ab", "Bb"):
            tell([0, "chord", f"{root}:maj7", f"{root}maj7", "Db major"], [0, "played", [0x90, 66, 80]])
        page.wait_for_function("() => window.written?.some(({ text }) => text === 'G♭')")
        written = page.evaluate("written")
    assert {"D♭maj7", "E♭maj7", "B♭maj7"} <= {label["text"] for label in written}
    for a, b in combinations(written, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
