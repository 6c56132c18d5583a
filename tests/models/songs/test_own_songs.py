import errno
import multiprocessing
import os
import sys
from contextlib import suppress
from dataclasses import replace

import pytest
from songbook import tune, write

from sideman.engine.base.errors import SidemanError
from sideman.models.base.conflicts import ConflictError
from sideman.models.songs import library, own_songs, repertoire
from sideman.models.songs.catalogue import catalogue


@pytest.fixture(autouse=True)
def _empty_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(library, "SHIPPED", write(tmp_path / "shipped", [1]))


def with_root(song, index, root):
    chords = list(song.chords)
    chords[index] = chords[index]._replace(root=root, tones=(root,))
    return replace(song, chords=tuple(chords))


def own(title):
    own_songs.add([replace(own_songs.read("Song 1").song, title=title)])
    return own_songs.read(title)


def test_a_shipped_song_gets_a_copy_which_can_be_undone_redone_and_restored():
    song, shipped, owner = own_songs.read("Song 1")
    changed = own_songs.save(with_root(song, 0, 1), shipped)
    assert (owner, own_songs.read("Song 1")[1:]) == ("shipped", (changed, "copy"))
    assert library.find("song 1").chords[0].root == 1
    assert own_songs.save(song, changed) == shipped
    assert own_songs.read("Song 1").owner == "shipped"
    assert own_songs.save(with_root(song, 0, 1), shipped) == changed
    aside = own_songs.remove("Song 1")
    assert own_songs.read("Song 1").version == shipped
    assert (own_songs.bring_back(aside), own_songs.read("Song 1").version) == ("Song 1", changed)


def test_a_change_to_what_has_since_changed_is_refused():
    song, version, _ = own("Mine")
    own_songs.save(with_root(song, 0, 1), version)
    with pytest.raises(ConflictError, match="changed elsewhere"):
        own_songs.save(with_root(song, 1, 1), version)
    song, version, _ = own_songs.read("Mine")
    own_songs.rename("Mine", "Ours")
    with pytest.raises(ConflictError, match="renamed or removed"):
        own_songs.save(with_root(song, 1, 1), version)


def correct(indexes):
    for index in indexes:
        while True:
            with suppress(ConflictError):
                song, version, _ = own_songs.read("Song 1")
                own_songs.save(with_root(song, index, 1), version)
                break
        repertoire.remember(str(index), {"key": "Db"})


@pytest.mark.skipif(sys.platform != "linux", reason="only a forked process sees the made-up songbook")
def test_processes_that_change_one_song_at_once_lose_nothing():
    own_songs.read("Song 1")
    workers = [multiprocessing.Process(target=correct, args=[range(first, 12, 3)]) for first in range(3)]
    for act in multiprocessing.Process.start, multiprocessing.Process.join:
        list(map(act, workers))
    assert [chord.root for chord in library.find("song 1").chords[:12]] == [1] * 12
    assert len(repertoire.read().songs) == 12


def test_a_renamed_song_keeps_its_settings_and_its_places():
    own("Mine"), own("Other")
    repertoire.remember("Mine", {"tempo": "90", "key": "F"})
    repertoire.remember("Mine", {"key": ""})
    repertoire.save_set("Gig", ["Mine", "Song 1", "Mine"], None)
    for title, wanted, why in ("Mine", "other!", "already"), ("Mine", " ", "a title"), ("Song 1", "x", "comes with"):
        with pytest.raises(SidemanError, match=why):
            own_songs.rename(title, wanted)
    assert own_songs.rename("Mine", " MINE\n") == "MINE"
    assert own_songs.rename("MINE", "Yours") == "Yours"
    assert repertoire.read() == ({"Yours": {"tempo": "90"}}, {"Gig": ["Yours", "Song 1", "Yours"]})
    assert [entry.title for entry in catalogue().entries] == ["Other", "Song 1", "Yours"]


@pytest.mark.parametrize("full_for", [".song", ".json"])
def test_a_renaming_that_fills_the_disk_leaves_no_set_list_without_its_song(monkeypatch, full_for):
    own("Mine")
    repertoire.save_set("Gig", ["Mine"], None)

    def replace_unless_full(draft, path, put=os.replace):
        if path.suffix == full_for:
            raise OSError(errno.ENOSPC, "No space left on device")
        put(draft, path)

    monkeypatch.setattr("pathlib.Path.replace", replace_unless_full)
    with pytest.raises(OSError, match="No space"):
        own_songs.rename("Mine", "Ours")
    assert (repertoire.set_lists(), own_songs.read("Mine").owner) == ({"Gig": ["Mine"]}, "yours")


def test_a_song_is_on_the_disk_before_it_takes_the_place_of_its_last_version(monkeypatch):
    song, version, _ = own("Mine")
    [path], synced = library.own_folder().iterdir(), []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_size, path.read_bytes())))
    before = path.read_bytes()
    own_songs.save(with_root(song, 0, 1), version)
    assert (path.stat().st_size, before) in synced


def test_restoring_a_shipped_song_leaves_another_tune_of_that_title_among_the_removed():
    shipped = own_songs.read("Song 1").song
    own_songs.add([other := replace(shipped, melody=shipped.melody[:5])])
    own_songs.save(shipped, own_songs.read("Song 1").version)
    assert own_songs.read("Song 1").owner == "shipped"
    own_songs.bring_back(*own_songs.removed_folder().iterdir())
    assert len(own_songs.read("Song 1").song.melody) == len(other.melody)


def test_a_song_that_comes_back_does_not_take_the_title_of_a_newer_one():
    song = own("Mine").song
    aside = own_songs.remove("Mine")
    own_songs.add([with_root(song, 0, 1)])
    assert own_songs.bring_back(aside) == "Mine (2)"
    assert [library.find(title).chords[0].root for title in ("Mine", "Mine 2")] == [1, 0]


def test_other_programs_files_are_never_written_to(tmp_path):
    library.own_folder().mkdir(parents=True)
    given = [write(tmp_path / "given", [3])]
    write(library.own_folder(), [2])
    song, version, _ = own_songs.read("Song 2")
    own_songs.save(with_root(song, 0, 1), version)
    assert (own_songs.removed_folder() / "2.abc").read_text() == tune(2)
    assert library.find("song 2").chords[0].root == 1
    song, version, owner = own_songs.read("Song 3", given)
    with pytest.raises(SidemanError, match="--songbook"):
        own_songs.save(with_root(song, 0, 1), version, given)
    assert owner == "folder"


def test_a_set_list_is_changed_only_from_what_it_was():
    assert repertoire.save_set(" Gig ", [], None) == "Gig"
    repertoire.save_set("Gig", ["a"], [])
    for titles, before in (["b"], []), (None, []), ([], None):
        with pytest.raises(SidemanError, match=r"elsewhere|already"):
            repertoire.save_set("Gig", titles, before)
    repertoire.rename_set("Gig", "Sunday")
    assert repertoire.set_lists() == {"Sunday": ["a"]}


@pytest.mark.parametrize("rest", ["", "1}", '2, "songs": {}, "sets": {}}', '1, "songs": {}, "sets": {"a": "b"}}'])
def test_set_lists_that_cannot_be_read_are_not_written_over(rest):
    repertoire.save_set("Gig", [], None)
    repertoire.path().write_text(text := f'{{"sideman_repertoire": {rest}')
    with pytest.raises(SidemanError, match="damaged"):
        repertoire.remember("x", {"key": "F"})
    assert repertoire.path().read_text() == text
