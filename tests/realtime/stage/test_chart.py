"""These tests share one Sideman, with no MIDI system, and one tab on a touch screen. Each starts with no song."""

import time
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from stage_alone import stage_alone
from studio import DESKTOP, playing, tab, take_rows

from sideman.engine.events import Midi
from sideman.engine.theory.song import LEARNED
from sideman.models.corpus.chart import read_chart
from sideman.models.songs import own_songs, repertoire, song_file
from sideman.models.songs.completion import completed
from sideman.realtime.replay.performance import Performance
from sideman.realtime.replay.virtual import replay
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings
from sideman.realtime.takes.take import read_take

BLUE = "Blue <b>Hour</b>\nKey: Eb, 400 bpm\n[A]\n|: Ebmaj7 | C7b9 |1. Fm7 Bb7 :|2. Eb/G |\n[B]\n| Ab | % | 2/4 Bb7 |"
BARS = ["E♭maj7", "C7♭9", "Fm7B♭7", "E♭/G", "A♭", "A♭", "B♭7"]
TWINKLE = "Twinkle, Twinkle, Little Star"
PLACES = """() => { window.lit = [];
  new MutationObserver(() => {
    const bar = document.querySelector("#chart [aria-current] .chords")?.textContent;
    if (bar && bar !== lit.at(-1)) lit.push(bar);
  }).observe(document.getElementById("chart"), { subtree: true, attributes: true, childList: true });
}"""
KEEP_PLAYING = """letters => {
  const event = (kind, letter) => new KeyboardEvent(kind, { code: `Key${letter}`, bubbles: true });
  const key = (...details) => document.body.dispatchEvent(event(...details));
  let count = 0;
  window.player = setInterval(() => {
    const letter = letters[count++ % letters.length];
    key("keydown", letter);
    setTimeout(key, 150, "keyup", letter);
  }, 200);
}"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chart")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder))
        own_songs.add([completed(read_chart("", text), "") for text in (BLUE, "Two Chords\nKey: C\n| Dm | G7 |")])
        repertoire.remember("Two Chords", {"key": "D major", "tempo": "280"})
        options = "--take", folder / "x.take", "--clock", "fixed", "--tempo", 360, "--song", "two chords"
        with playing(*options, page=True, api="", env={"XDG_CONFIG_HOME": str(folder)}) as process:
            process.take = folder / "x.take"
            yield process


@pytest.fixture(scope="module")
def first_tab(browser, running):
    with tab(browser, running.address, has_touch=True) as page:
        expect(page.locator("#title")).to_have_text("Two Chords")
        page.evaluate(PLACES)
        page.keyboard.press("a")  # A take is kept only once it has a note.
        yield page


@pytest.fixture
def page(first_tab):
    first_tab.keyboard.press("Escape")
    first_tab.evaluate("import('./chart.js').then(chart => chart.openSong())")
    expect(first_tab.locator("#song")).to_be_hidden()
    first_tab.evaluate("lit.length = 0; document.getElementById('reports').replaceChildren()")
    return first_tab


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def open_song(page, title, *place):
    page.evaluate("given => import('./chart.js').then(chart => chart.openSong(...given))", [title, *place])
    expect(page.locator("#title")).to_have_text(title)


def type_chord(page, symbol):
    page.get_by_label("Or type a chord").fill(symbol)
    page.keyboard.press("Enter")


def shows(page, bars, where="#chart"):
    expect(page.locator(f"{where} .sheet:not([hidden]) .chords")).to_have_text(bars)


def first_bars(page, bars):
    expect(page.locator("#chart .row:first-child .chords")).to_have_text(bars)


def lights(page, bars):
    page.wait_for_function("count => lit.length >= count", arg=len(bars))
    assert page.evaluate("lit")[: len(bars)] == bars


def rows_until(running, kind, is_there):
    for _ in range(500):
        if running.take.exists() and is_there(rows := take_rows(running.take, kind)):
            return rows
        time.sleep(0.02)
    raise AssertionError(f"the take has no such {kind}")


def test_a_song_that_was_named_has_what_it_remembers_unless_an_option_says_otherwise(first_tab, running):
    shows(first_tab, ["Em", "A7"])
    assert rows_until(running, "beat", bool)[0][4] == 360


def test_the_place_moves_through_the_repeat_and_its_endings(page):
    open_song(page, "Blue <b>Hour</b>")
    shows(page, BARS)
    assert [bar.get_attribute("aria-label") for bar in page.locator("#chart .bar").all()] == [
        *("Bar 1, section A, in 4/4, a repeat starts", "Bar 2", "Bar 3, ending 1, play 2 times in all"),
        *("Bar 4, ending 2", "Bar 5, section B", "Bar 6", "Bar 7, in 2/4"),
    ]
    page.keyboard.press("a")
    lights(page, [*BARS[:3], *BARS[:2], BARS[3]])
    page.select_option("[data-setting=transpose]", "2")
    first_bars(page, ["Fmaj7", "D7♭9", "Gm7C7", "F/A"])
    page.select_option("[data-setting=transpose]", "0")
    page.check("#numerals")
    first_bars(page, ["Imaj7", "VI7♭9", "ii7V7", "I"])
    page.uncheck("#numerals")


def test_a_typed_chart_has_its_mistakes_pointed_out_and_is_then_saved(page, running):
    page.goto(f"{running.address}#write")
    expect(page.locator("#verdict")).to_contain_text("appears here as you type")
    page.fill("#typed", "𝄞 Song <i>\n𝄆 C | Gmja7 𝄇\n| F | Q |")
    expect(page.locator("#mistakes b")).to_have_text(["Line 2, column 7:", "Line 3, column 7:"])
    expect(page.locator("#pad mark")).to_have_text(["Gmja7", "Q"])
    expect(button(page, "Save and play")).to_be_disabled()
    for number, right in ((1, "G7"), (0, "Gmaj7")):
        page.locator("#mistakes button").nth(number).press("Enter")
        page.keyboard.type(right)
        expect(page.locator("#mistakes li")).to_have_count(number)
    for key, mistakes in ("Q", 1), ("Backspace", 0):
        page.keyboard.press(key)
        expect(page.locator("#mistakes li")).to_have_count(mistakes)
        shows(page, ["C", "Gmaj7", "F", "G7"], "#write")
    button(page, "Save and play").tap()
    expect(page.locator("#title")).to_have_text("𝄞 Song <i>")
    shows(page, ["C", "Gmaj7", "F", "G7"])
    assert len(own_songs.read("𝄞 Song <i>").song.places) == 24


def test_practice_by_keyboard_alone_loops_faster_and_higher_and_the_song_remembers(page, running):
    open_song(page, "Blue <b>Hour</b>")
    button(page, "Practise").press("Enter")
    button(page, "Loop bars").press("Enter")
    expect(page.locator("#prompt")).to_contain_text("first bar")
    for key in ("Home", "ArrowDown", "End", "Enter", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(button(page, "Loop 6\N{EN DASH}7")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Tempo", exact=True).fill("316")
    button(page, "Faster").press("Enter")
    choices = {"Key": "F major", "Pattern": "swing", "Tempo of each round": "12", "Key of each round": "2"}
    for name, value in choices.items():
        page.locator("#practice").get_by_label(name, exact=True).select_option(value)
    button(page, "Play").press("Enter")
    lights(page, ["B♭", "C7", "C", "D7", "D"])
    expect(page.locator("#chart-key")).not_to_have_text("F major")
    button(page, "Stop").press("Enter")
    expect(page.locator("#chart-key")).to_have_text("F major")
    assert {320, 332, 344} <= {row[4] for row in take_rows(running.take, "beat")}

    button(page, "Remember").press("Enter")
    expect(button(page, "Undo")).to_be_visible()
    assert repertoire.remembered("Blue <b>Hour</b>") == {"pattern": "swing", "tempo": "320", "key": "F major"}
    button(page, "Practise").press("Enter")
    expect(page.locator("#practice")).to_be_hidden()
    expect(page.locator("[data-setting=pattern]")).to_have_value("swing")
    button(page, "Undo").press("Enter")
    shows(page, BARS)
    expect(page.locator("[data-setting=pattern]")).to_have_value("auto")


def test_the_band_plays_the_tune_from_a_bar_that_is_tapped(page, running):
    open_song(page, TWINKLE)
    button(page, "Practise").tap()
    button(page, "Start at").tap()
    page.locator("#chart [data-at='2 0']").tap()
    before = len(rows_until(running, "out", bool))
    button(page, "Hear the tune").tap()

    def tune(rows):
        return [row[2][1] for row in rows[before:] if row[2][0] == 0x91 and row[0] - 1 in beats][:5]

    lights(page, ["FC", "G7C"])
    beats = {row[0] for row in rows_until(running, "place", lambda rows: rows[-1][2] > 12)}
    assert tune(take_rows(running.take, "out")) == [69, 69, 67, 65, 65]


def test_a_shipped_song_is_corrected_by_touch_undone_and_restored(page, running):
    open_song(page, TWINKLE)
    shipped = page.locator("#chart .row:first-child .chords").all_text_contents()
    button(page, "C, bar 1").tap()
    page.locator(".likely").get_by_label("Am", exact=True).tap()
    first_bars(page, ["Am", *shipped[1:]])
    rows_until(running, "order", lambda rows: ["try-chord", "A:min"] in [row[2:] for row in rows])
    assert own_songs.read(TWINKLE).owner == "copy"
    button(page, "Undo").tap()
    first_bars(page, shipped)
    assert own_songs.read(TWINKLE).owner == "shipped"

    page.get_by_role("radio", name="3").tap()
    type_chord(page, "Exx")
    expect(page.locator("dialog .trouble")).to_contain_text("'Exx' is not a chord")
    type_chord(page, "e7/g#")
    first_bars(page, ["CE7/G♯", *shipped[1:]])
    expect(button(page, "C, bar 1")).to_be_focused()
    button(page, "Restore").tap()
    first_bars(page, shipped)
    page.locator("#reports p", has_text="as it came").get_by_text("Undo").tap()
    first_bars(page, ["CE7/G♯", *shipped[1:]])
    page.locator("#reports p", has_text="Bar 1").get_by_text("Undo").tap()
    first_bars(page, shipped)
    expect(button(page, "Restore")).to_be_hidden()


def test_a_change_from_elsewhere_is_shown_and_never_lost_in_silence(page):
    open_song(page, "Two Chords")
    button(page, "A7, bar 2").tap()
    song, version, _ = own_songs.read("Two Chords")
    own_songs.save(replace(song, chords=(song.chords[0]._replace(bass=3), song.chords[1])), version)
    page.locator(".likely button").first.tap()
    expect(page.locator("dialog .trouble")).to_contain_text("has been changed since")
    button(page, "Done").tap()
    shows(page, ["Em/G", "A7"])


def test_a_song_is_recognised_in_the_players_key_with_its_pattern_and_by_ear_the_chart_grows(page, running):
    repertoire.remember(TWINKLE, {"pattern": "polka"})
    page.evaluate(KEEP_PLAYING, "SSHHJJH GGTTDDS HHGGTTD HHGGTTD ")
    expect(page.locator("#title")).to_have_text(TWINKLE)
    expect(page.locator("#chart-key")).to_have_text("D major")
    expect(page.locator("[data-setting=pattern]")).to_have_value("polka")
    page.evaluate("clearInterval(player)")
    page.locator("#chart [data-at='1 0']").tap()
    type_chord(page, "Bm7")
    expect(button(page, "Bm7, bar 1")).to_be_visible()
    assert own_songs.read(TWINKLE).song.chords[0].root == 9
    rows_until(running, "order", lambda rows: ["try-chord", "B:min7"] in [row[2:] for row in rows])
    page.keyboard.press("Escape")
    expect(page.locator("[data-setting=pattern]")).to_have_value("auto")

    page.evaluate(KEEP_PLAYING, "AKFU")
    expect(page.locator("[data-chart=heard] .bar").nth(2)).to_be_visible()
    page.evaluate("clearInterval(player)")


def test_a_set_list_steps_from_song_to_song(page):
    repertoire.save_set("<Friday>", ["Blue <b>Hour</b>", "Gone", "Two Chords"], None)
    open_song(page, "Blue <b>Hour</b>", "<Friday>", 0)
    expect(page.locator("#set span")).to_have_text("<Friday>, 1 of 3. Next: Gone")
    button(page, "Next song").tap()
    expect(page.locator("#notice")).to_contain_text("no song called 'Gone'")
    button(page, "Next song").tap()
    expect(page.locator("#title")).to_have_text("Two Chords")
    expect(page.locator("#chart-key")).to_have_text("D major")
    page.keyboard.press("a")
    expect(page.locator("#tempo")).to_contain_text("280")
    button(page, "Next song").tap()
    expect(page.locator("#notice")).to_contain_text("the last song")
    button(page, "Put away").tap()
    expect(page.locator("#set")).to_be_hidden()


def test_the_take_of_all_that_replays_exactly(page, running):
    open_song(page, "Two Chords")
    page.keyboard.press("a")
    lights(page, [page.locator("#chart .chords").first.text_content()])
    page.keyboard.press("Escape")
    rows_until(running, "chord", lambda rows: rows[-1][2] == "N")
    take = read_take(running.take)
    again = replay(Performance(take.events, take.end), Rig(Settings().changed(take.settings), held=take.songs))
    assert [action for action in again if isinstance(action, Midi)] == take.sent != []


SIZES = [DESKTOP, *({"width": w, "height": h} for w, h in ((820, 1180), (360, 640), (740, 340)))]
OVERFLOWS = """() => [...document.querySelectorAll("#chart .chord")].filter(chord => {
  const [own, bar] = [chord, chord.closest(".bar")].map(element => element.getBoundingClientRect());
  return own.right > bar.right + 1 || own.bottom > bar.bottom + 1;
}).map(chord => chord.textContent)"""


def test_a_learned_tune_fits_every_screen_and_the_chart_turns_to_its_place(browser):
    song = read_chart("", "| Gm7b5/Db C7#9 | Gm7 C7 Fm7 Bb7 |" + "\n| C | F | Am | G |" * 20 + "\n| D7 |")
    learned = song_file.to_json(replace(song, name=LEARNED, title="Tune 1"))
    with stage_alone() as (address, tell), tab(browser, address, settings=False, reduced_motion="reduce") as page:
        tell([0, "song", "Tune 1", learned], [0, "place", len(song.places) - 1, 2, 0])
        for size in SIZES:
            page.set_viewport_size(size)
            expect(page.locator("#chart [aria-current]")).to_have_text("E7")
            expect(page.locator("#chart [aria-current]")).to_be_in_viewport(ratio=0.9)
            assert page.evaluate(OVERFLOWS) == []
            assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
        page.locator("#chart [aria-current] button").click()
        expect(page.locator("dialog")).to_contain_text("Press Keep it")
        type_chord(page, "E9")
        expect(page.locator("#chart [aria-current]")).to_have_text("E9")
        expect(button(page, "Keep it")).to_be_visible()
        tell([0, "song", "Written", song_file.to_json(replace(song, title="Written"))])
        expect(button(page, "Keep it")).to_be_hidden()
