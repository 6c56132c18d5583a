"""The beat tracker's filter: a weighted population of guesses at what the player is reading.

A guess is a metre, the tick of the bar on which the latest note fell, a manner of keeping time, and a Kalman estimate
of that tick's time and of the beat's period. A new note splits each guess into one for every tick that the note could
be on. Their weights say how well the timing fits and how usual that rhythm is. Guesses that agree are merged and light
ones dropped, while the heaviest breeds variations, so that a wrong start can be undone.

Times are in seconds from the latest note.
"""

import math
from typing import NamedTuple

import numpy as np

from sideman.engine.compiled import Array, kernel
from sideman.engine.theory.metre import Metre

METRES = Metre(2, 4), Metre(3, 4), Metre(4, 4), Metre(6, 8)
BEATS = np.array([metre.beats for metre in METRES])
TICKS = 12  # in a beat
FIRST_PLACE = np.cumsum(BEATS) - BEATS  # places and ticks of all the metres are numbered in one run
PLACES = int(BEATS.sum())
LONGEST_GAP = 8 * TICKS
GAP_KINDS = np.searchsorted([3, 4, 6, 9, 12, 23], np.arange(LONGEST_GAP + 1))  # what is remembered of a gap
KINDS = int(GAP_KINDS.max()) + 1

SHORTEST_PERIOD, LONGEST_PERIOD = 0.18, 1.7
PERIOD_BINS = 48
# Manners of keeping time, as standard deviations: of a note in seconds; of phase and of tempo, in beats over a beat.
MANNERS = np.array([[0.012, 0.010, 0.005], [0.028, 0.015, 0.008], [0.025, 0.045, 0.035]])
POPULATION, LITTER = 200, 4096
LIGHTEST = 1e-6  # against the heaviest
STRAY = 0.01  # the chance that a note is on no tick
MUTATION = 5e-4
USUAL_PERIOD, TEMPO_PULL = 0.6, 0.25  # each note draws the weights towards usual tempos
LOYALTY = 2.5  # what the reading in use counts for against a rival

GUESS = np.dtype(
    [(name, "f4") for name in ("weight", "time", "period", "time_var", "covar", "period_var")]
    + [(name, "i2") for name in ("metre", "tick", "gap", "manner", "cell", "group")]
)
READING = np.dtype([("beat", "f8"), ("period", "f8"), ("metre", "i8"), ("confidence", "f8"), ("guesses", "i8")])


class Population(NamedTuple):
    guesses: Array  # GUESS (LITTER,)
    litter: Array  # GUESS (LITTER,)
    cells: Array  # int16: the index in the litter of each mergeable kind of guess, else -1
    scratch: Array  # float64 (64,)
    reading: Array  # READING (1,): the consensus; `beat` is the latest note's position in its bar
    gaps: Array  # float32 (ticks of all metres, KINDS, LONGEST_GAP + 1): the chance of each gap to the next note
    allowed: Array  # float32 (metres,): the prior

    @classmethod
    def of(cls, gaps: Array, allowed: Array) -> "Population":
        cells = np.full(PLACES * TICKS * PERIOD_BINS * len(MANNERS), -1, np.int16)
        guesses, litter = np.zeros(LITTER, GUESS), np.zeros(LITTER, GUESS)
        return cls(guesses, litter, cells, np.zeros(64), np.zeros(1, READING), gaps, allowed)


@kernel
def begin(population: Population, usual: float) -> None:
    """Takes a tune's first note, which is most likely a downbeat."""
    count = 0
    for metre in range(len(BEATS)):
        for tick in range(0, BEATS[metre] * TICKS, 4 if metre == 3 else 6):
            for step in range(-2, 3):
                guess = population.guesses[count]
                chance = 1.0 if tick == 0 else 0.1 if tick % TICKS else 0.2
                guess["weight"] = population.allowed[metre] * chance * math.exp(-0.3 * step * step)
                guess["metre"], guess["tick"], guess["gap"], guess["manner"] = metre, tick, KINDS - 1, 1
                _loosen(guess, usual * 1.35**step, 0.15)
                count += guess["weight"] > 0
    reading = population.reading[0]
    reading["beat"], reading["period"], reading["metre"] = 0.0, usual, population.allowed.argmax()
    reading["confidence"], reading["guesses"] = 0.0, count


@kernel
def hear(population: Population, interval: float, usual: float) -> None:
    """Takes a note that came `interval` seconds after the last, and updates the reading."""
    reading = population.reading[0]
    count = _select(population, _split(population, interval, usual))
    if count == 0:
        begin(population, usual)
        return
    reading["beat"] += interval / reading["period"]
    _agree(population, count)
    reading["guesses"] = _breed(population, count)


@kernel
def _loosen(guess: Array, period: float, doubt: float) -> None:
    guess["time"], guess["period"] = 0.0, period
    guess["time_var"], guess["covar"], guess["period_var"] = 0.025**2, 0.0, (doubt * period) ** 2


@kernel
def _split(population: Population, interval: float, usual: float) -> int:
    """Fills the litter, and returns its size."""
    litter, cells = population.litter, population.cells
    count, heaviest = 0, 1e-30
    for index in range(population.reading[0]["guesses"]):
        guess = population.guesses[index]
        period, bar = guess["period"], BEATS[guess["metre"]] * TICKS
        weight = guess["weight"] * math.exp(-TEMPO_PULL * min(interval, 1.0) * math.log(period / usual) ** 2)
        chances = population.gaps[FIRST_PLACE[guess["metre"]] * TICKS + guess["tick"], guess["gap"]]
        jitter, slip, drift = MANNERS[guess["manner"], 0], MANNERS[guess["manner"], 1], MANNERS[guess["manner"], 2]
        elapsed = interval - guess["time"]
        beats = max(elapsed / period, 0.0)
        wander = (drift * period) ** 2 * beats
        period_var = guess["period_var"] + wander
        covar = guess["covar"] + beats * (guess["period_var"] + wander / 2)
        time_var = guess["time_var"] + beats * (guess["covar"] + covar + (slip * period) ** 2)
        spread = time_var + jitter**2
        reach = min(3.2 * math.sqrt(spread) / period * TICKS, 2 * TICKS)
        density = weight * 0.38 / math.sqrt(spread)
        for gap in range(max(1, math.ceil(beats * TICKS - reach)) - 1, int(beats * TICKS + reach) + 1):
            stray = gap < max(1, beats * TICKS - reach)  # the first turn: the note is on no tick
            error = elapsed - gap / TICKS * period
            if stray:
                child_weight, gap, child_period = weight * STRAY * math.exp(-2 * interval), 0, period
            else:
                known_gap = gap if gap <= LONGEST_GAP else LONGEST_GAP - (LONGEST_GAP - gap) % bar
                child_weight = density * chances[known_gap] / (1 + error**2 / spread / 7) ** 4  # Student's t
                child_period = period + covar / spread * error
            if child_weight < heaviest * LIGHTEST or not SHORTEST_PERIOD < child_period < LONGEST_PERIOD:
                continue
            tick = (guess["tick"] + gap) % bar
            pace = math.log(child_period / SHORTEST_PERIOD) / math.log(LONGEST_PERIOD / SHORTEST_PERIOD)
            cell = (FIRST_PLACE[guess["metre"]] * TICKS + tick) * PERIOD_BINS + int(pace * PERIOD_BINS)
            cell = cell * len(MANNERS) + guess["manner"]
            if cells[cell] < 0:
                if count == len(litter):
                    continue
                cells[cell], litter[count]["weight"] = count, 0.0
                count += 1
            child = litter[cells[cell]]
            if child_weight > child["weight"]:
                child["metre"], child["manner"], child["tick"] = guess["metre"], guess["manner"], tick
                child["cell"], child["period"] = cell, child_period
                if stray:
                    child["time"], child["gap"], child["time_var"] = -elapsed, guess["gap"], guess["time_var"]
                    child["covar"], child["period_var"] = guess["covar"], guess["period_var"]
                else:
                    doubt = jitter**2 / spread
                    child["time"], child["gap"] = -error * doubt, GAP_KINDS[min(gap, LONGEST_GAP)]
                    child["time_var"], child["covar"] = time_var * doubt, covar * doubt
                    child["period_var"] = period_var - covar**2 / spread
            child["weight"] += child_weight
            heaviest = max(heaviest, child["weight"])
    for index in range(count):
        cells[litter[index]["cell"]] = -1
    return count


@kernel
def _select(population: Population, born: int) -> int:
    """Makes the heaviest of the litter the new guesses, led by one of weight 1. Returns their number."""
    litter, guesses, histogram = population.litter, population.guesses, population.scratch
    if born == 0:
        return 0
    leader = 0
    for index in range(born):
        if litter[index]["weight"] > litter[leader]["weight"]:
            leader = index
    heaviest = litter[leader]["weight"]
    histogram[:] = 0
    for index in range(born):
        litter[index]["weight"] /= heaviest
        litter[index]["group"] = min(-math.log(litter[index]["weight"]) / -math.log(LIGHTEST) * 63, 63)
        histogram[litter[index]["group"]] += 1
    bins, within = 1, histogram[0]
    while bins < 63 and within + histogram[bins] <= POPULATION:
        within += histogram[bins]
        bins += 1
    guesses[0] = litter[leader]
    count = 1
    for index in range(born):
        if index != leader and litter[index]["group"] < bins and count < 2 * POPULATION:
            guesses[count] = litter[index]
            count += 1
    return count


@kernel
def _beat_of(guess: Array) -> float:
    return float(guess["tick"] / TICKS - guess["time"] / guess["period"])


@kernel
def _same_pulse(beat: float, period: float, other_beat: float, other_period: float) -> bool:
    lead = beat - other_beat
    return abs(period - other_period) < 0.12 * period and abs(lead - round(lead)) < 0.15


@kernel
def _agree(population: Population, count: int) -> None:
    """Sets the reading to the pulse with most weight behind it, and then to the bar line likewise."""
    guesses, reading, votes = population.guesses, population.reading[0], population.scratch
    total = 0.0
    for index in range(count):
        guesses[index]["group"] = -1
        total += guesses[index]["weight"]
    winner, winning, loyal = 0, 0.0, False
    for _ in range(4):
        leader = -1
        for index in range(count):
            if guesses[index]["group"] < 0 and (leader < 0 or guesses[index]["weight"] > guesses[leader]["weight"]):
                leader = index
        if leader < 0:
            break
        beat, period, support = _beat_of(guesses[leader]), guesses[leader]["period"], 0.0
        for index in range(count):
            guess = guesses[index]
            if guess["group"] < 0 and _same_pulse(beat, period, _beat_of(guess), guess["period"]):
                guess["group"] = leader
                support += guess["weight"]
        in_use = _same_pulse(beat, period, reading["beat"], reading["period"])
        if support * (LOYALTY if in_use else 1.0) > winning:
            winner, winning, loyal = leader, support * (LOYALTY if in_use else 1.0), in_use
    phase = _beat_of(guesses[winner]) % 1
    support = lead = period = 0.0
    votes[:] = 0.0
    for index in range(count):
        guess = guesses[index]
        if guess["group"] == winner:
            place = round(_beat_of(guess) - phase)
            support += guess["weight"]
            lead += guess["weight"] * (_beat_of(guess) - phase - place)
            period += guess["weight"] * guess["period"]
            votes[FIRST_PLACE[guess["metre"]] + place % BEATS[guess["metre"]]] += guess["weight"]
    if loyal:
        votes[FIRST_PLACE[reading["metre"]] + round(reading["beat"] - phase) % BEATS[reading["metre"]]] *= LOYALTY
    place = int(votes.argmax())
    metre = len(BEATS) - 1
    while FIRST_PLACE[metre] > place:
        metre -= 1
    reading["beat"], reading["period"] = place - FIRST_PLACE[metre] + phase + lead / support, period / support
    reading["metre"], reading["confidence"] = metre, support / total


@kernel
def _breed(population: Population, count: int) -> int:
    """Adds variations on the heaviest guess: other manners, bar lines, phases and tempos. Returns the new number."""
    guesses = population.guesses
    parent = guesses[0]
    for manner in range(len(MANNERS)):
        guesses[count] = parent
        guesses[count]["manner"], guesses[count]["weight"] = manner, 20 * MUTATION
        count += 1
    for metre in range(len(BEATS)):
        if population.allowed[metre]:
            for half in range(2 * BEATS[metre]):
                guesses[count] = parent
                guess = guesses[count]
                guess["metre"], guess["tick"] = metre, (parent["tick"] + half * TICKS // 2) % (BEATS[metre] * TICKS)
                guess["weight"] = MUTATION * population.allowed[metre]
                count += 1
            for ratio in (0.5, 0.67, 0.8, 1.25, 1.5, 2.0):
                guesses[count] = parent
                guess = guesses[count]
                guess["metre"], guess["tick"], guess["weight"] = metre, 0, MUTATION * population.allowed[metre]
                _loosen(guess, parent["period"] * ratio, 0.05)
                count += 1
    return count
