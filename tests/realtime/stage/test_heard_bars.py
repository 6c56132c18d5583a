from sideman.realtime.stage.heard_bars import KEPT, HeardBars


def hear(heard, changes, beats, start=0):
    """Takes chords by their times in beats of a waltz at 60."""
    timed = [*changes.items(), *((float(beat), None) for beat in range(start, start + beats))]
    for beat, symbol in sorted(timed, key=lambda entry: entry[0]):
        if symbol is None:
            heard.hear_beat(round(beat * 1e6), int(beat) % 3 + 1, "3/4", 60)
        else:
            heard.hear_chord(round(beat * 1e6), symbol, "")
    return [[tuple(chord[:2]) for chord in bar["chords"]] for bar in heard.bars]


def test_a_chord_is_written_on_the_nearest_beat_and_one_that_was_soon_corrected_is_not():
    changes = {-0.02: "C", 1.96: "G", 3.04: "F", 3.1: "Dm", 4.9: "Am", 5.2: "Dm"}
    assert hear(HeardBars(), changes, 9) == [[(0, "C"), (2, "G")], [(0, "Dm")], [(0, "Dm")]]


def test_the_latest_rows_are_kept_until_the_next_tune():
    hear(heard := HeardBars(), {0: "C", 3 * KEPT + 0.5: ""}, 3 * KEPT + 9)
    assert [bar["number"] for bar in heard.bars] == list(range(5, KEPT + 2))
    assert hear(heard, {299.99: "G"}, 3, start=300) == [[(0, "G")]]
