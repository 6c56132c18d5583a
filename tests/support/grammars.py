"""Small grammars, and every derivation of them spelled out."""

import math
from collections import Counter
from itertools import product

import numpy as np

from sideman.engine.grammar.rules import SILENT, Atom, Biterminal, Grammar, Rule


def gaussian(name, mean, deviation):
    return Atom(name, np.array([mean], float), np.array([deviation], float), np.ones(1))


def random_grammar(seed, symbols="SAB"):
    """With long rules, inversions, renaming, and singletons on either side."""
    random, rules = np.random.default_rng(seed), []
    for index, symbol in enumerate(symbols):
        one, other = random.integers(0, 3, 2).tolist()
        leaves = Biterminal(one, other), Biterminal(one, SILENT), Biterminal(SILENT, other)
        rows = [((leaves[n],), False) for n in (0, random.integers(1, 3))]
        for size, inverted in ((2, False), (2, True), (3, random.random() < 0.5)):
            parts = [*symbols, leaves[random.integers(3)]]
            rows.append((tuple(parts[n] for n in random.integers(0, len(parts), size)), bool(inverted)))
        rows += [((later,), False) for later in symbols[index + 1 : index + 2]]
        rules += [Rule(symbol, *row, p) for row, p in zip(rows, random.dirichlet(np.ones(len(rows))), strict=True)]
    return Grammar(tuple(rules), tuple(gaussian(f"a{n}", random.normal(), random.uniform(0.5, 2)) for n in range(3)))


def derivations(grammar, part, size):
    """Those with so many values in all: the rules used, the bass's atoms and the melody's."""
    if not isinstance(part, str):
        bass, melody = ([atom] * (atom != SILENT) for atom in part)
        return [([], bass, melody)] * (len(bass + melody) == size)
    found = []
    for number, (symbol, parts, inverted, _) in enumerate(grammar.rules):
        for sizes in product(range(1, size + 1), repeat=len(parts)) if symbol == part else ():
            if sum(sizes) == size:
                for row in product(*(derivations(grammar, *pair) for pair in zip(parts, sizes, strict=True))):
                    used, bass, melody = zip(*row, strict=True)
                    melody = melody[::-1] if inverted else melody
                    found.append(
                        tuple([n for piece in line for n in piece] for line in (([number], *used), bass, melody))
                    )
    return found


def brute_force(grammar, bass, melody):
    """The density of each derivation of two lines, and how often it uses each rule."""
    found = []
    for used, *atoms in derivations(grammar, grammar.start, len(bass) + len(melody)):
        if len(atoms[0]) == len(bass):
            density = math.prod(grammar.rules[number].chance for number in used)
            for number, value in zip(atoms[0] + atoms[1], [*bass, *melody], strict=True):
                (mean,), (deviation,) = grammar.atoms[number][1:3]
                density *= math.exp(-(((value - mean) / deviation) ** 2) / 2) / deviation / math.sqrt(2 * math.pi)
            found.append((density, Counter(used), atoms))
    return found


def sample(grammar, random, part=None):
    """A bass and a melody, of single Gaussians."""
    if isinstance(part, Biterminal):
        return [[random.normal(*(row[0] for row in grammar.atoms[n][1:3]))] if n != SILENT else [] for n in part]
    rules = grammar.rules_of[part or grammar.start]
    rule = rules[random.choice(len(rules), p=[rule.chance for rule in rules])]
    bass, melody = zip(*(sample(grammar, random, part) for part in rule.parts), strict=True)
    return [[value for piece in line for value in piece] for line in (bass, melody[:: -1 if rule.inverted else 1])]
