"""The songbook, the set lists and the takes, on the page. These tests share one Sideman and one tab."""

import re
import wave

import mido
import pytest
from firefox import ENTER, firefox
from made_takes import take_text
from playwright.sync_api import expect
from scores import FRERE, played
from songbook import tune
from studio import page_socket, playing, tab

from sideman.models.songs import library, repertoire

MARKUP = '<img src=x onerror="alert(1)"> & ../Co'
OWN_TUNE = "C5 A5 E5 G5 D5 B5 F5 E5 A5 C5 G5 F5 D5 G5 B4 C5"
LINK = "irealbook://Linked=W=Swing=G=n=[G   |D7   Z=Broken=W=Swing=C=n=[H Z=List"
DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
FOCUSED = "[...document.querySelectorAll(':is(a, button):focus')].map(it => it.ariaLabel ?? it.textContent)[0]"
# This counts the notes that the page's instruments start.
COUNT_NOTES = """() => {
  const { start } = AudioScheduledSourceNode.prototype;
  window.notes = 0;
  AudioScheduledSourceNode.prototype.start = function (...when) { notes++; start.apply(this, when); };
}"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workshop")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder))
        with playing(
            "--clock", "fixed", "--tempo", 300, page=True, api="", env={"XDG_CONFIG_HOME": str(folder)}
        ) as process:
            process.takes = folder / "sideman" / "takes"
            yield process


@pytest.fixture(scope="module")
def first_tab(browser, running):
    with tab(browser, running.address, settings=False) as page:
        page.wait_for_selector("body:not(.offline)")
        yield page


@pytest.fixture
def page(first_tab):
    yield first_tab
    first_tab.keyboard.press("Escape")
    first_tab.evaluate("""() => {
      for (const left of document.querySelectorAll("dialog, #reports p")) left.remove();
      document.getElementById("words").value = "";
      location.hash = "play";
    }""")


@pytest.fixture
def recorded(running):
    running.takes.mkdir(parents=True, exist_ok=True)
    if not (path := running.takes / "2020-03-02_19-30-00.take").exists():
        path.write_text(take_text(played(FRERE, 240, start=3) + played(OWN_TUNE, 120, start=63), song="auto"))
    return path


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str))


def visit(page, view):
    page.get_by_role("link", name=view, exact=True).click()


def search(page, text):
    visit(page, "Songs")
    page.get_by_role("searchbox").fill(text)
    return page.locator("#song-list bdi")


def add(page, title, seed=0):
    page.evaluate(DROP, [["x.abc", tune(seed).replace(f"Song {seed}", title)]])
    expect(page.locator("#song-list bdi")).to_have_text([title])


def test_every_empty_list_says_what_to_do(page):
    for view, advice in ("Takes", "play a tune"), ("Sets", "New set list"):
        visit(page, view)
        expect(page.locator(".empty:visible")).to_contain_text(advice)
    search(page, "zzz")
    expect(page.locator(".empty:visible")).to_contain_text("No title has “zzz” in it. Try fewer letters, or drop")


def test_titles_are_searched_as_they_are_typed_and_the_letters_play_nothing(page, running):
    titles = search(page, "")
    expect(titles).to_have_count(40)
    button(page, "Show more").click()
    expect(titles.nth(100)).to_be_attached()
    page.get_by_role("searchbox").press_sequentially("the ash gr")
    expect(titles).to_have_text(["The Ash Grove"])
    expect(search(page, "greensleves")).to_have_text(["Greensleeves"])
    assert not running.takes.exists()
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Greensleeves")
    button(page, "Put away").click()


def test_the_band_names_a_song_that_a_command_adds_until_it_is_refused(page, running, sideman, tmp_path):
    (path := tmp_path / "new.abc").write_text('X:1\nT:Brand New\nL:1/4\nK:C\n"C"CGDA|EFCB|GDFA|EBDC|GEAF|BCDG|\n')
    with page_socket(running) as socket:
        sideman("songs", "add", path)
        while '"changed", "songbook"' not in socket.recv():
            pass
    for letter in "agshdfajgsfhdjsa":
        page.keyboard.press(letter, delay=130)
        page.wait_for_timeout(60)
    page.keyboard.down("g")  # The tune does not end while its next note is held.
    expect(page.locator("#title")).to_have_text("Brand New")
    button(page, "Not this song").click()
    expect(page.locator("#song")).to_be_hidden()
    page.keyboard.up("g")


def test_files_and_links_are_added_and_what_cannot_be_read_is_named(page):
    page.evaluate(DROP, [["../../up/two.abc", f"{tune(11)}\n{tune(12)}"], ["<i>bad.mid", "nonsense"]])
    expect(page.get_by_role("dialog", name="Added 2 songs").get_by_role("listitem")).to_have_text(
        re.compile("^i bad.mid: ")
    )
    page.keyboard.press("Escape")
    expect(page.locator("#song-list bdi")).to_contain_text(["Song 11", "Song 12"])
    assert library.find("Song 11").name.startswith(str(library.own_folder() / "song-11"))

    with page.expect_file_chooser() as chooser:
        button(page, "Add files").click()
    chooser.value.set_files({"name": "again.abc", "mimeType": "", "buffer": tune(11).encode()})
    expect(page.locator("#reports")).to_contain_text("You already have “Song 11”")

    button(page, "Paste an iReal link").click()
    for link, answer in (str(library.SHIPPED), "starts with irealb"), (LINK, "the link (Broken)"):
        page.get_by_role("textbox", name="Link").fill(link)
        button(page, "Add").click()
        expect(page.get_by_text(answer)).to_be_visible()
    button(page.get_by_role("dialog"), "Close").click()
    expect(page.locator("#song-list .named")).to_have_text(re.compile("LinkedG major · 4/4 · .* chart"))


def test_a_song_is_renamed_and_removed_with_undo_and_its_title_stays_text(page):
    add(page, "Plain", 1)
    button(page, "More about Plain").click()
    page.get_by_label("Title", exact=True).fill(MARKUP)
    page.keyboard.press("Enter")
    expect(titles := search(page, "onerror")).to_have_text([MARKUP])

    button(page, f"More about {MARKUP}").click()
    with page.expect_download() as download:
        button(page, "Printable chart").click()
    assert download.value.suggested_filename == "img src x onerror alert(1) & Co.html"
    assert "<img" not in download.value.path().read_text()
    button(page, "Remove").click()
    expect(titles).to_have_count(0)
    button(page, "Undo").last.click()
    expect(titles).to_have_text([MARKUP])

    button(page, f"More about {MARKUP}").click()
    button(page, "Remove").click()
    expect(titles).to_have_count(0)
    page.reload()
    page.get_by_text("Removed songs").click()
    button(page, f"Bring back {MARKUP}").click()
    expect(search(page, "onerror")).to_have_text([MARKUP])
    assert page.locator("main img").count() == 0


def test_a_copy_of_a_shipped_song_is_restored(page):
    add(page, "Greensleeves", 2)
    expect(page.locator("#song-list .badge")).to_have_text("Your copy")
    button(page, "More about Greensleeves").click()
    button(page, "Restore the original").click()
    expect(page.locator("#song-list .facts")).to_contain_text("A minor")


def test_a_song_remembers_its_settings_and_a_second_tab_cannot_undo_them_in_silence(page, browser, running):
    with tab(browser, f"{running.address}#songs") as other:
        for each, tempo in (page, "96"), (other, "150"):
            search(each, "amazing")
            button(each, "More about Amazing Grace").click()
            each.get_by_role("textbox", name="Tempo").fill(tempo)
        page.get_by_role("dialog").get_by_label("Pattern").select_option("waltz")
        expect(page.get_by_role("dialog").get_by_label("Key")).not_to_contain_text("minor")
        page.get_by_role("dialog").get_by_label("Key").select_option("Eb major")
        button(page, "Save").click()
        expect(page.locator("#song-list .facts")).to_have_text("E♭ major · 3/4 · 96 bpm · waltz")
        button(other, "Save").click()
        expect(other.get_by_role("dialog")).to_contain_text("changed elsewhere")
        button(other, "Cancel").click()
        expect(other.locator("#song-list .facts")).to_contain_text("96 bpm")
    assert repertoire.remembered("Amazing Grace") == {"pattern": "waltz", "tempo": "96", "key": "Eb major"}


def tab_to(page, name):
    """Presses Tab until a control has the focus, and then presses it."""
    for _ in range(40):
        if page.evaluate(FOCUSED) == name:
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {name}")


def test_a_set_list_is_made_by_keyboard_alone(page):
    page.focus("nav a")
    tab_to(page, "Sets")
    tab_to(page, "New set list")
    page.keyboard.type("Sunday\n")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("danny\nsilent\nbingo\n")
    expect(titles := page.locator("#set-songs bdi")).to_have_text(["Danny Boy", "Silent Night", "Bingo"])
    tab_to(page, "Move Danny Boy down")
    page.keyboard.press("Enter")
    expect(titles).to_have_text(["Silent Night", "Bingo", "Danny Boy"])
    tab_to(page, "Take Bingo out")
    expect(titles).to_have_count(2)
    expect(page.locator("#set-songs :focus")).to_have_count(1)
    page.keyboard.press("Control+z")
    expect(titles).to_have_count(3)
    tab_to(page, "Rename")
    page.keyboard.type("Monday\n")
    expect(page.get_by_role("heading", name="Monday")).to_be_visible()
    tab_to(page, "Delete")
    expect(page.locator("#set-count")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(page.locator("#set-lists bdi")).to_have_text(["Monday"])
    assert repertoire.set_lists() == {"Monday": ["Silent Night", "Bingo", "Danny Boy"]}


def test_a_set_list_that_was_changed_elsewhere_is_shown_again_and_not_written_over(page):
    repertoire.save_set("Gig", [], None)
    search(page, "bingo")
    button(page, "More about Bingo").click()
    button(page, "Add to Gig").click()
    visit(page, "Sets")
    button(page, "Open Gig").click()
    expect(titles := page.locator("#set-songs bdi")).to_have_text(["Bingo"])
    repertoire.save_set("Gig", ["Bingo", "Alouette"], ["Bingo"])
    button(page, "Take Bingo out").click()
    expect(page.locator("#reports")).to_contain_text("changed elsewhere")
    expect(titles).to_have_text(["Bingo", "Alouette"])
    button(page, "Take Bingo out").click()
    expect(titles).to_have_text(["Alouette"])


def test_a_take_is_listed_tune_by_tune_played_back_and_deleted_with_undo(page, recorded):
    visit(page, "Takes")
    tunes = page.get_by_role("list", name=re.compile("Monday,? 2 March 2020")).get_by_role("listitem")
    expect(tunes).to_have_text(
        [re.compile(r"^By ear7:31.PM · 0:\d\d"), re.compile(r"^Frère Jacques7:30.PM · 0:\d\d · F major")]
    )
    page.evaluate(COUNT_NOTES)
    (play := button(page, re.compile("^Play Frère"))).click()
    page.wait_for_function("() => notes > 10")
    button(tunes.first, re.compile("^Delete")).click()
    expect(tunes).to_have_count(1)
    (slider := page.get_by_role("slider", name="Place in the take")).press("Control+z")
    expect(tunes).to_have_count(2)
    slider.press("End")
    expect(play).to_have_attribute("aria-pressed", "false")

    for left in 1, 0:
        button(tunes.first, re.compile("^Delete")).click()
        expect(tunes).to_have_count(left)
    assert not recorded.exists()
    button(page, "Undo").last.click()
    expect(tunes).to_contain_text(["Frère"])
    page.get_by_text("Deleted takes").click()
    button(page, re.compile("^Bring back By ear")).click()
    expect(tunes).to_have_count(2)


def test_a_take_is_kept_as_a_song_and_downloaded(page, recorded, need):
    need("fluidsynth")
    visit(page, "Takes")
    button(page, re.compile("^Keep as a song: By ear of 7:31")).click()
    page.keyboard.type("Mine\n")
    expect(page.locator("#reports")).to_contain_text("“Mine” is now in the songbook", timeout=60_000)
    pitches = [event.data[1] for event in played(OWN_TUNE) if event.is_note_on]
    assert library.find("Mine").melody["pitch"].tolist() == pitches

    button(page, re.compile("^Download By ear of 7:31")).click()
    files = []
    for kind in "MIDI", "MusicXML", "Printable chart", "Sound":
        with page.expect_download(timeout=60_000) as download:
            button(page, kind).click()
        files.append(download.value.path())
    assert download.value.suggested_filename == "2020-03-02 19-31.wav"
    assert [m.note for m in mido.MidiFile(files[0]).tracks[1] if m.type == "note_on" and m.velocity] == pitches
    assert files[1].read_text().count("<pitch>") >= len(pitches)
    assert "<h1>Tune of 2 March 2020</h1>" in files[2].read_text()
    with wave.open(str(files[3])) as sound:
        assert 8 < sound.getnframes() / sound.getframerate() < 20


def test_on_a_phone_each_view_fits_is_touched_and_has_names_for_a_screen_reader(browser, running, recorded):
    repertoire.save_set("W" * 60, ["Twinkle, Twinkle, Little Star", "Gone"], None)
    phone = {"viewport": {"width": 340, "height": 640}, "has_touch": True, "is_mobile": True}
    with tab(browser, f"{running.address}#sets", settings=False, **phone) as page:
        tree = page.context.new_cdp_session(page)
        for control in (
            "nav >> text=Takes",
            "#take-list .main",
            "nav >> text=Sets",
            "#set-lists >> text=WWW",
            "#set-songs >> text=↓",
            "nav >> text=Songs",
            "#song-list >> text=More",
            "dialog >> text=Cancel",
            "#show-settings",
        ):
            (target := page.locator(control).first).wait_for()
            assert min(target.bounding_box()[side] for side in ("width", "height")) >= 20
            target.tap()
            assert page.evaluate("document.documentElement.scrollWidth") == 340
            nodes = tree.send("Accessibility.getFullAXTree")["nodes"]
            roles = "button", "link", "textbox", "searchbox", "combobox", "checkbox", "slider", "dialog", "image"
            names = [node["name"]["value"] for node in nodes if not node["ignored"] and node["role"]["value"] in roles]
            assert all(re.search(r"\w", name) for name in names), names
        expect(page.locator("#sound")).to_be_in_viewport()
    assert repertoire.set_lists()["W" * 60][0] == "Gone"


def test_firefox_plays_adds_searches_undoes_and_downloads(running, recorded, need, tmp_path):
    need("firefox-esr")
    (path := tmp_path / "fox.abc").write_text(tune(77))
    with firefox(running.address, tmp_path / "profile") as fox:
        fox.find("body:not(.offline)")
        fox.type("a")
        fox.find("#chord:not(.resting)")
        fox.click("[data-order=panic]")
        fox.click("nav a", "Songs")
        field = fox.evaluate("document.getElementById('files')")["result"]
        fox.do("input.setFiles", context=fox.context, element={"sharedId": field["sharedId"]}, files=[str(path)])
        fox.click("#song-list li:only-child .plain", "More")
        fox.click("dialog button", "Remove")
        fox.find("#song-count", "No title has “Song 77”")
        fox.click("#reports button", "Undo")
        fox.find("#song-list", "Song 77")
        fox.click("nav a", "Sets")
        fox.click("#new-set")
        fox.type(f"{tmp_path.name[-4:]}{ENTER}")
        fox.find("#set-words")
        fox.type(f"danny{ENTER}")
        fox.find("#set-songs", "Danny Boy")
        fox.click("#play-set")
        fox.click("#chart [data-at='2 0']")
        fox.find(".likely button")
        fox.click("dialog button", "Done")
        fox.click("#song button", "Practise")
        fox.find("#practice", "Hear the tune")
        fox.click("#song button", "Put away")
        fox.click("nav a", "Takes")
        fox.click("#take-list button", "Download")
        fox.do("session.subscribe", events=["browsingContext.downloadEnd"])
        fox.click("dialog button", "MIDI")
        assert mido.MidiFile(fox.await_event("browsingContext.downloadEnd")["filepath"]).length > 1
