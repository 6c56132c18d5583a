"""How the held chords of each voicing move, and how they sit under the melody."""

from itertools import combinations, pairwise

import numpy as np
from common import arguments, chosen
from scores import strikes

from sideman.models.corpus.midi import read_midi
from sideman.realtime.replay.performance import perform
from sideman.realtime.replay.virtual import replay
from sideman.realtime.rig import Rig
from sideman.realtime.settings import Settings


def parallel(before, now):
    pairs = [
        (before[high] - before[low], now[high] - now[low], now[low] - before[low])
        for low, high in combinations(range(4), 2)
    ]
    return any(old % 12 in (0, 7) and (new - old) % 12 == 0 and moved % 12 for old, new, moved in pairs)


options = arguments(__doc__, most=45).parse_args()
print("voicing  changes  common tones kept  mean step  muddy  over the melody  minor ninth  parallels")
for voicing, style in (("close", None), ("open", None), ("shell", "jazz"), ("choral", "chorale")):
    settings = Settings(clock="file", pattern="block").changed({"voicing": voicing, "style": options.style or style})
    kept, steps, muddy, over, ninths, parallels = [], [], [], [], [], []
    for path in chosen(options):
        file = read_midi(path)
        notes = file.melody().notes
        starts, ends = (file.tempo_map.time_of(notes[edge]) for edge in ("start", "end"))
        chords = []
        for time, pitches in strikes(replay(perform(file.melody(), file.tempo_map, True), Rig(settings))).items():
            latest = np.searchsorted(starts, time + 1) - 1
            if not chords or pitches != chords[-1][0]:
                melody = int(notes["pitch"][latest]) if ends[latest] > time + 1 else None
                chords.append((pitches, melody, notes["pitch"][latest - 1]))
        for (before, earlier, _), (now, melody, passing) in pairwise(chords):
            held = [pitch in now for pitch in before[1:] if pitch % 12 in {other % 12 for other in now[1:]}]
            kept += held
            steps += [min(abs(pitch - other) for other in before[1:]) for pitch in now[1:]]
            muddy.append(any(low < 45 and high - low < 5 for low, high in pairwise(sorted(now))))
            if melody:
                over.append(max(now) >= melody)
                ninths.append(melody - 13 in now)
                if earlier and len(before) == len(now) == 3:
                    parallels.append([parallel([*before, top], [*now, melody]) for top in (earlier, passing)])
    last = "{:.2%}; from the note before, {:.2%}".format(*np.mean(parallels, 0)) if voicing == "choral" else ""
    shares = "{:.1%}   {:.1%}            {:.1%}".format(*map(np.mean, (muddy, over, ninths)))
    print(f"{voicing:9}{len(muddy):<9}{np.mean(kept):<19.0%}{np.mean(steps):<11.2f}{shares}         {last}")
