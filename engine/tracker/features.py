"""Describes each stroke to the tracker's network. No feature depends on the key, or on a guess at the beat.

A stroke is the notes that are struck together, by either hand. It is described as its first note comes, so all that is
known of its other notes is told with the next stroke. An echo is the earlier stroke that was led up to most alike.
"""

import math

import numpy as np

from sideman.engine.base.kernels import Array, Record, kernel, subkernel
from sideman.engine.listener.player import Onset
from sideman.engine.time.units import SECOND
from sideman.engine.tracker.guesses import ECHOES, REMEMBERED

# These are the indexes at which each group of features starts, and last the number of features.
INTERVAL, RATIO, LEAP, LAST_LEAP, FAMILIAR, RINGING, BASS, SIZE, DOWN, SINCE, LAGS, REPEATS, ECHO, PLAIN, FEATURES = (
    np.cumsum([0, 32, 21, 15, 15, 12, 12, 12, 5, 5, 12, 48, 48, 32 * ECHOES, 16]).tolist()
)  # fmt: skip
COUNTED = FEATURES - 1  # whether there was a count-in, which is for the caller to set
TOGETHER, ROLLED = 0.055, 0.13  # the seconds that a stroke may take; and one whose keys go down in quick succession
FADE, RING = 10.0, 1.0  # seconds over which lags and pitches are forgotten, and over which pitches ring on
NEARBY, SHORTEST_ECHO = 40, 0.9  # the strokes that are compared in time or for rhythm; and seconds

STROKE = np.dtype(
    [(name, "f8") for name in ("time", "length", "velocity")]  # The length is its log, and runs to the next stroke.
    + [(name, "i8") for name in ("top", "bottom", "size", "classes", "leap")]
)
PAST = np.dtype(
    [(name, "i8") for name in ("strokes", "harmony", "bass")]  # The last two are the left hand's latest.
    + [(name, "f8") for name in ("latest", "changed", "pitch", "velocity")]  # The last two are running means.
    + [("classes", "f8", 12), ("ringing", "f8", 12), ("lags", "f8", ECHO - LAGS)]
    + [("likeness", "f8", (ECHOES, REMEMBERED))]  # by lag, in melody and in rhythm
)


class Describer:
    def __init__(self) -> None:
        self.past, self.strokes = np.zeros(1, PAST), np.zeros(REMEMBERED, STROKE)

    def hear(self, onset: Onset, features: Array, echoes: Array) -> bool:
        """Takes a note, and returns whether it starts a stroke. If so it fills `features`, and `echoes` with lags."""
        time, pitch, velocity, idle, down, *_ = onset
        return _describe(self.past, self.strokes, time / SECOND, pitch, velocity, down, idle / SECOND, features, echoes)


@subkernel
def describing(
    memory: Array, strokes: Array, time: float, pitch: int, velocity: int, down: int, idle: float, features: Array,
    echoes: Array,
) -> bool:  # fmt: skip
    past = memory[0]
    count, quick, past["latest"] = past["strokes"], down > 0 and time - past["latest"] < 0.04, time
    last = strokes[(count - 1) % REMEMBERED]
    if count and time - last["time"] <= (ROLLED if quick else TOGETHER):
        last["velocity"] = velocity if pitch > last["top"] else last["velocity"]
        last["top"], last["bottom"] = max(last["top"], pitch), min(last["bottom"], pitch)
        last["size"], last["classes"] = last["size"] + 1, last["classes"] | 1 << pitch % 12
        return False
    features[:] = 0.0
    echoes[:] = 0
    if count:
        _close(past, strokes, time, features)
        _time(past, strokes, time, pitch, down, idle, features)
        _seek_echoes(past, strokes, time, pitch, features, echoes)
    else:
        features[PLAIN], past["pitch"], past["velocity"], past["changed"] = 1.0, pitch, velocity, time
    heard, ringing = past["classes"].sum() + 0.5, past["ringing"].sum() + 0.2
    for degree in range(12):
        features[FAMILIAR + degree] = 3 * past["classes"][(pitch + degree) % 12] / heard
        features[RINGING + degree] = 2 * past["ringing"][(pitch + degree) % 12] / ringing
    features[DOWN + min(down, 4)] = 1.0
    features[PLAIN + 1] = _within((velocity - past["velocity"]) / 12, 3.0)
    features[PLAIN + 2] = _within((pitch - past["pitch"]) / 8, 3.0)
    features[PLAIN + 3], features[PLAIN + 4] = min(count / 32, 1.0), 1 / (1 + count)
    new = strokes[count % REMEMBERED]
    new["time"], new["velocity"], new["size"], new["classes"] = time, velocity, 1, 1 << pitch % 12
    new["top"] = new["bottom"] = pitch
    past["strokes"] += 1
    return True


_describe = kernel(describing)  # Training calls the subkernel.


@subkernel
def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@subkernel
def _spread(bins: Array, position: float, amount: float) -> None:
    """Shares an amount between the two bins around a position from 0 to 1."""
    place = min(max(position, 0.0), 0.9999) * (len(bins) - 1)
    bins[int(place)] += amount * (1 - place % 1)
    bins[int(place) + 1] += amount * (place % 1)


@subkernel
def _close(past: Record, strokes: Array, time: float, features: Array) -> None:
    """Describes the last stroke, now that it is whole, and adds it to what has been heard."""
    count = past["strokes"]
    last, before = strokes[(count - 1) % REMEMBERED], strokes[max(count - 2, 0) % REMEMBERED]
    interval = time - last["time"]
    last["length"], last["leap"] = math.log(interval), last["top"] - before["top"]
    features[LAST_LEAP + 7 + min(max(last["leap"], -7), 7)] = features[SIZE + min(last["size"], 5) - 1] = 1.0
    features[PLAIN + 5] = _within((last["top"] - past["pitch"]) / 8, 3.0)
    features[PLAIN + 6] = _within((last["velocity"] - past["velocity"]) / 12, 3.0)
    if last["size"] > 1 or last["top"] < past["pitch"] - 9:
        under = last["classes"] & ~(1 << last["top"] % 12) | 1 << last["bottom"] % 12
        is_new = under & ~past["harmony"] != 0
        features[PLAIN + 7], features[PLAIN + 8] = is_new, last["bottom"] % 12 != past["bass"] % 12
        features[PLAIN + 9] = _within((last["bottom"] - past["bass"]) / 7, 2.0) if past["bass"] else 0.0
        features[PLAIN + 10] = _within((past["pitch"] - last["bottom"]) / 12, 3.0)
        for degree in range(12):
            features[BASS + degree] = (
                3 * past["classes"][(last["bottom"] + degree) % 12] / (past["classes"].sum() + 0.5)
            )
        past["bass"] = last["bottom"]
        if is_new:
            _spread(features[SINCE:LAGS], math.log((last["time"] - past["changed"] + 0.01) / 0.3) / 3.2, 1.0)
            past["harmony"], past["changed"] = under | before["classes"] * (before["size"] == 1), last["time"]
    if last["top"] >= past["pitch"] - 12 or time - past["changed"] > FADE:
        past["pitch"] += (last["top"] - past["pitch"]) / min(count, 8)
    past["velocity"] += (last["velocity"] - past["velocity"]) / min(count, 6)
    fade, ring = math.exp(-interval / FADE), math.exp(-interval / RING)
    for degree in range(12):
        sounded = min(interval, 1.0) * (last["classes"] >> degree & 1)
        past["classes"][degree] = fade * (past["classes"][degree] + sounded)
        past["ringing"][degree] = ring * past["ringing"][degree] + sounded
    for index in range(ECHO - LAGS):
        past["lags"][index] *= fade


@subkernel
def _time(past: Record, strokes: Array, time: float, pitch: int, down: int, idle: float, features: Array) -> None:
    """Describes the way from the last stroke, and the usual lags between any two and between two approached alike."""
    count, lags = past["strokes"], past["lags"]
    last = strokes[(count - 1) % REMEMBERED]
    interval, leap = time - last["time"], pitch - last["top"]
    _spread(features[INTERVAL:RATIO], math.log(interval / 0.05) / 4.4, 1.0)
    if count > 1:
        _spread(features[RATIO:LEAP], 0.5 + (last["length"] - strokes[(count - 2) % REMEMBERED]["length"]) / 4.2, 1.0)
    features[LEAP + 7 + min(max(leap, -7), 7)] = 1.0
    held = interval - idle * (idle < interval and not down)
    features[PLAIN + 11], features[PLAIN + 12] = math.log(interval / 0.3) / 2, held / interval
    features[PLAIN + 13], features[PLAIN + 14] = math.log(max(held, 0.03) / 0.3) / 2, min(idle / interval, 1.5)
    for age in range(1, min(count, NEARBY) + 1):
        other = strokes[(count - age) % REMEMBERED]
        position = math.log((time - other["time"]) / 0.15) / 3.7
        if 0 < position < 1:
            _spread(lags[: REPEATS - LAGS], position, 0.3 / (time - other["time"]))
            if other["leap"] == leap:
                _spread(lags[REPEATS - LAGS :], position, 1.0 if other["top"] == pitch else 0.4)
    for first in (0, REPEATS - LAGS):
        peak = 1.0
        for index in range(first, first + REPEATS - LAGS):
            peak = max(peak, lags[index] + 1)
        for index in range(first, first + REPEATS - LAGS):
            features[LAGS + index] = lags[index] / peak


@subkernel
def _seek_echoes(past: Record, strokes: Array, time: float, pitch: int, features: Array, echoes: Array) -> None:
    """Finds the best echo in melody and the best in rhythm. A run of even notes is no likeness in rhythm."""
    count, likeness = past["strokes"], past["likeness"]
    last, before = strokes[(count - 1) % REMEMBERED], strokes[max(count - 2, 0) % REMEMBERED]
    marked, best = min(abs(last["length"] - before["length"]), 1.0), np.full(ECHOES, 0.5)
    for lag in range(1, min(count + 1, REMEMBERED - 1)):
        echo, lead = strokes[(count - lag) % REMEMBERED], strokes[(count - lag - 1) % REMEMBERED]
        in_time = 1 - min(((last["length"] - lead["length"]) / 0.25) ** 2, 2.0) if lag < count else 0.0
        in_pitch = 0.6 * (last["top"] == lead["top"]) + 0.6 * (last["leap"] == lead["leap"]) - 0.5
        in_shape = 0.3 * (np.sign(last["leap"]) == np.sign(lead["leap"])) + 0.3 * (last["size"] == lead["size"]) - 0.45
        likeness[0, lag] = max(0.9 * likeness[0, lag] + in_pitch + 0.5 * min(in_time, 0.3), 0.0)
        likeness[1, lag] = max(0.88 * likeness[1, lag] + in_shape + min(in_time, marked), 0.0)
        if time - echo["time"] > SHORTEST_ECHO:
            borne_out = 0.5 * (echo["classes"] >> pitch % 12 & 1)
            for kind in range(ECHOES if lag < NEARBY else 1):
                score = likeness[kind, lag] + borne_out * (kind == 0) - lag * (0.002 + 0.02 * kind)
                if score > best[kind]:
                    best[kind], echoes[kind] = score, lag
    for kind in range(ECHOES):
        if echoes[kind]:
            _echo(strokes, count, echoes[kind], time, pitch, min(best[kind] / 3, 2.0), features[ECHO + 32 * kind :])


@subkernel
def _echo(strokes: Array, count: int, lag: int, time: float, pitch: int, strength: float, features: Array) -> None:
    """Describes how well an echo fits, how long ago it was, and how long it lasted."""
    echo, lead = strokes[(count - lag) % REMEMBERED], strokes[(count - lag - 1) % REMEMBERED]
    misfit = _within(2 * (strokes[(count - 1) % REMEMBERED]["length"] - lead["length"]), 3.0) * (lag < count)
    features[0] = 1.0
    features[1], features[2] = strength, echo["classes"] >> pitch % 12 & 1
    features[3], features[4] = misfit, abs(misfit)
    features[5] = lag == count
    _spread(features[6:20], math.log((time - echo["time"]) / SHORTEST_ECHO) / 3.6, strength)
    _spread(features[20:32], (echo["length"] + 2.3) / 3.8, strength)
