import mido
from midi_files import save, track
from scores import FRERE, notes

from sideman.models.corpus import published


def merged(*tracks):
    return mido.merge_tracks(tracks)


def test_pop909_is_pieced_together_from_its_three_editions(tmp_path):
    """The corrected edition merges the tracks, has a space in a name, a false tempo, and bar lines a beat out."""
    melody, piano = f"-:1 {FRERE}", "-:1 " + "F4:4 " * 8
    tempo = [(0, mido.MetaMessage("set_tempo", tempo=400_000)), (2, mido.MetaMessage("set_tempo", tempo=750_000))]
    original = track(melody, "MELODY", extra=tempo), track(f"-:.5 {piano}", "PIANO", channel=1)
    save(tmp_path / "pop909/POP909/001/001.mid", *original)
    inverted = merged(*(track("-:1 " + f"{pitch}:4 " * 8, channel=1) for pitch in ("A2", "C3", "F3")))
    save(tmp_path / "pop909-cl/POP909_processed/001 .mid", merged(track(melody), track(f"-:.5 {piano}")), inverted)
    (analysis := tmp_path / "pop909-structure/POP909/001").mkdir(parents=True)
    (analysis / "melody.txt").write_text(
        "0 16\n" + "".join(f"{pitch} {round(4 * (b - a))}\n" for a, b, pitch in notes(FRERE))
    )
    [song], _ = published.pop909(tmp_path)
    assert song.melody[["start", "pitch"]].tolist() == [(start + 4, pitch) for start, _, pitch in notes(FRERE)]
    assert song.chords[0] == (4, 8, 5, (0, 5, 9), 4)
    assert song.times[1] == 0.75


def test_a_nottingham_tune_that_is_off_its_bar_lines_is_left_out(tmp_path):
    for name, lead_in in (("good", ""), ("drifting", "-:1 ")):
        chords = merged(*(track(lead_in + f"{pitch}:4 " * 8) for pitch in ("F2", "A2", "C3")))
        save(tmp_path / f"nottingham/MIDI/{name}.mid", track(lead_in + FRERE), chords)
    [song], [refusal] = published.nottingham(tmp_path)
    assert song.name.endswith("good.mid")
    assert refusal.reason == "its chords are off its bar lines"
