import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from midi_files import save, track
from scores import FRERE, TWINKLE, song
from songbook import tune, write

from sideman.engine.base.errors import SidemanError
from sideman.engine.songs.songbook import Songbook
from sideman.engine.theory.keys import Key
from sideman.engine.theory.song import WrittenChord
from sideman.models.corpus import folder as corpus
from sideman.models.songs import library, mapped_books, shelf, song_file
from sideman.models.songs.completion import completed
from sideman.models.songs.splicing import spliced


@pytest.fixture(autouse=True)
def _empty_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(library, "SHIPPED", write(tmp_path / "shipped", [1]))


def titles(*folders):
    return [book.titles.tolist() for book in library.books(folders)]


def test_the_order_of_the_books_settles_namesakes(tmp_path):
    library.own_folder().mkdir(parents=True)
    (library.own_folder() / "x.abc").write_text(tune(2).replace("Song 2", "song 1!"))
    given = write(tmp_path / "given", [1, 3])
    assert titles(given) == [["Song 1", "Song 3"], ["song 1!"], ["Song 1"]]
    assert library.find("Song 1").title == "song 1!"
    assert library.find("Song 1", [given]).name == str(given / "1.abc")


def test_a_midi_file_takes_its_name_and_its_labels(tmp_path):
    path = save(tmp_path / "given/My Tune.mid", track("A4 C5 E5 C5 B4 G#4 E4 G#4 A4:4"))
    path.with_suffix(".lab").write_text("2 4 E:7\n0 2.5 A:min\n3 3 F:maj\n4 60 A:min\n")
    for found in library.find(str(path)), library.find("my tune", [path.parent]):
        assert (found.title, found.key) == ("My Tune", Key(9, minor=True))
        assert [chord[:3] for chord in found.chords] == [(0, 4, 9), (4, 8, 4), (8, len(found.places), 9)]


@pytest.mark.parametrize("rest", [0, 3.95, 6])
def test_a_bare_melody_is_harmonized_in_step(rest):
    start = 4 if rest == 3.95 else rest
    found = completed(song(f"-:{rest} D5:{1 + start - rest} " + "F#5 A5 F#5 " + "C#5 E5 A5 E5 D5:4"), "x")
    assert [(chord.start - start, chord.root) for chord in found.chords] == [(0, 2), (4, 9), (8, 2)]
    assert found.key == Key(2)


def test_a_written_key_and_the_names_of_sections_are_kept(tmp_path):
    chords = (WrittenChord(0, 48, 0, (0, 4, 7)),)
    written = replace(song(TWINKLE, chords=chords), key=Key(5), sections=((0, "A"), (16, "B")))
    (tmp_path / "shipped/star.song").write_bytes(song_file.pack(written))
    found = library.find("star")
    assert (found.key, found.sections) == (written.key, written.sections)


def test_namesakes_in_a_folder_are_told_apart(tmp_path):
    write(write(tmp_path / "given", [1]) / "0", [1])
    assert titles(tmp_path / "given")[0] == ["Song 1", "Song 1 (2)"]
    assert library.find("song 1", [tmp_path / "given"]).name == str(tmp_path / "given/1.abc")


def test_the_cache_serves_until_a_file_changes(tmp_path, monkeypatch):
    readings, elsewhere = [], shelf.elsewhere
    monkeypatch.setattr(shelf, "elsewhere", lambda *job, place: readings.append(job) or elsewhere(*job, place))
    assert titles() == titles() == [[], ["Song 1"]]
    assert len(readings) == 1
    (tmp_path / "shipped/1.abc").write_text(tune(1).replace("Song 1", "Other"))
    assert titles() == [[], ["Other"]]
    monkeypatch.setattr(shelf, "_code_digest", lambda: "new readers")
    titles()
    assert len(readings) == 3


def test_only_what_has_changed_is_read_again_and_the_book_is_as_if_all_had_been(tmp_path, monkeypatch):
    given = write(tmp_path / "given", range(2, 9))
    path = save(given / "free.mid", track(TWINKLE))
    titles(given)
    readings = []
    monkeypatch.setattr(shelf, "elsewhere", lambda read, files, place: readings.append(files) or read(files))
    (given / "4.abc").unlink()
    (given / "0.abc").write_text(tune(7).replace("K:C", "K:G"))
    path.with_suffix(".lab").write_text("0 24 F:maj\n")
    book = library.books([given])[0]
    assert [Path(file).name for file in readings[0]] == ["0.abc", "free.lab", "free.mid"]
    assert book.titles.tolist() == ["Song 7", "Song 2", "Song 3", "Song 5", "Song 6", "Song 7 (2)", "Song 8", "free"]
    monkeypatch.setattr(shelf, "_code_digest", lambda: "new readers")
    assert all(map(np.array_equal, book, library.books([given])[0]))
    assert len(readings[1]) == 9
    (given / "0.abc").unlink()
    assert "Song 7 (2)" not in titles(given)[0]


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 3)), unique=True))
def test_songs_spliced_from_other_books_make_the_book_that_they_would_have(picks):
    scores = [[TWINKLE, "C4 D4 E4 F4", FRERE, TWINKLE], ["C4 D4 E4 G4", FRERE, "G4:4", TWINKLE]]
    books = [Songbook.of([song(score) for score in some]) for some in scores]
    made = spliced([(books[book], number) for book, number in picks], [""] * len(picks))
    wanted = Songbook.of([song(scores[book][number]) for book, number in picks])
    assert all(np.array_equal(a, b) and a.dtype == b.dtype for a, b in zip(made[1:], wanted[1:], strict=True))


def test_mapped_books_are_the_same_books(tmp_path):
    mapped_books.write(books := library.books(), tmp_path / "books")
    for book, mapped in zip(books, mapped_books.read(tmp_path / "books"), strict=True):
        assert all(map(np.array_equal, book, mapped))
        assert list(map(numba.typeof, book)) == list(map(numba.typeof, mapped))


def test_a_damaged_or_unwritable_cache_stops_nothing(tmp_path, monkeypatch):
    notes = library.books()[1].notes.tobytes()
    (entry,) = (tmp_path / "cache").rglob("*.npz")
    for content in entry.read_bytes().replace(notes, notes[::-1]), entry.read_bytes()[:500], b"":
        entry.write_bytes(content)
        assert library.books()[1].notes.tobytes() == notes
    monkeypatch.setenv("XDG_CACHE_HOME", str(entry))
    assert library.books()[1].notes.tobytes() == notes


def test_a_bad_file_is_named_and_stops_nothing(tmp_path, capsys):
    for name in "bad.mid", "bad.song", "worse.abc":
        (tmp_path / "shipped" / name).write_text("nonsense")
    (tmp_path / "shipped/gone.mid").symlink_to("nowhere")
    assert titles() == [[], ["Song 1"]]
    errors = capsys.readouterr().err
    assert [name in errors for name in ("bad.mid", "bad.song", "worse.abc", "1.abc")] == [True, True, True, False]


@pytest.mark.skipif(sys.platform != "linux", reason="only a forked process sees the broken reader")
@pytest.mark.parametrize(("fail", "left"), [(lambda: 1 / 0, ["Song 2"]), (lambda: os._exit(1), [])])
def test_nor_does_a_reader_that_breaks(fail, left, tmp_path, monkeypatch, capsys):
    read = corpus._read
    monkeypatch.setattr(corpus, "_read", lambda path: fail() if path.stem == "3" else read(path))
    assert titles(write(tmp_path / "given", [2, 3])) == [left, [], ["Song 1"]]
    assert "given" in capsys.readouterr().err


def test_what_is_not_one_song(tmp_path):
    (tmp_path / "two.abc").write_text(tune(1) + "\n" + tune(2))
    (tmp_path / "bad.song").write_text("{}")
    messages = {
        "two.abc": "holds 2 songs",
        "bad.song": "not a Sideman song",
        "no.mid": "no file",
        "x.take": "songs add",
    }
    for name, message in messages.items():
        with pytest.raises(SidemanError, match=message):
            library.find(str(tmp_path / name))
    with pytest.raises(SidemanError, match="no song called"):
        library.find("long " * 200)
    with pytest.raises(SidemanError, match="no folder"):
        library.books([tmp_path / "missing"])


def test_the_shipped_songs_are_all_read_and_in_another_process(tmp_path):
    program = """if __name__ == "__main__":
        import sys
        from sideman.models.songs import library
        print(len(library.books()[-1].titles) >= 100, library.find(sys.argv[1]).title, library.find("fur elise").key)
        print(sorted({"music21", "pynini", "torch", "sideman.models.corpus.folder"} & set(sys.modules)))"""
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "shipped/1.abc"], capture_output=True, text=True)
    assert (done.stdout, "left out" in done.stderr) == ("True Song 1 A minor\n[]\n", False)
