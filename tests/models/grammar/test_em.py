from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from grammars import random_grammar, sample

from sideman.models.grammar import training
from sideman.models.grammar.choruses import Chorus
from sideman.models.grammar.notation import LEAST_DEVIATION, parse

PLANTED = """
S → [A B] {straight} | ⟨A B⟩
A → [a/t a/u] | [a/t a/ε]
B → [b/v b/w]
a = 0
b = 5
t = {t}±0.2
u = 0±0.2
v = {v}±0.2
w = 10±0.2
"""


def as_choruses(pairs):
    return [Chorus(0, np.array(bass), np.array(melody), np.full(len(bass), -1)) for bass, melody in pairs]


def after(count, grammar, choruses, exact=True):
    return list(islice(training.passes(grammar, choruses, exact), count))


@pytest.mark.parametrize("seed", range(4))
def test_exact_em_never_lowers_the_likelihood(seed):
    random = np.random.default_rng(seed)
    choruses = as_choruses((random.normal(size=3), random.normal(size=random.integers(2, 5))) for _ in range(6))
    gains = np.diff([likelihood for likelihood, _ in after(25, random_grammar(seed), choruses)])
    assert gains.min() > -1e-9
    assert gains.sum() > 1


def test_em_recovers_a_planted_inversion_and_microtones():
    random, planted = np.random.default_rng(0), parse(PLANTED.format(straight=0.7, t=3.35, v=6.6))
    choruses = as_choruses(sample(planted, random) for _ in range(600))
    found = after(6, parse(PLANTED.format(straight=0.3, t=3, v=7)), choruses)[-1][1]
    atoms = {atom.name: atom for atom in found.atoms}
    assert found.rules[1].chance == pytest.approx(0.3, abs=0.04)
    assert [atoms[name].means[0] for name in "tv"] == pytest.approx([3.35, 6.6], abs=0.03)
    assert atoms["t"].deviations[0] == pytest.approx(0.2, abs=0.03)


def test_variances_do_not_collapse():
    found = after(3, parse("S → 0/4"), as_choruses([([0.0], [4.0])] * 5))[-1][1]
    assert [atom.deviations[0] for atom in found.atoms] == pytest.approx([LEAST_DEVIATION] * 2)


def test_a_form_is_induced_from_nothing():
    random, form = np.random.default_rng(0), replace(parse("S → [0/4 0/4 0/4 0/4 5/9 5/9 7/2 7/2]"), frames=2)
    choruses = as_choruses(sample(form, random) for _ in range(40))
    found = after(25, training.blank(bars=1, symbols=4), choruses, exact=False)[-1][1]
    backwards = [chorus._replace(bass=chorus.bass[::-1]) for chorus in choruses]
    assert training.likelihoods(found, choruses).mean() > training.likelihoods(form, choruses).mean() - 3
    assert training.likelihoods(found, backwards).mean() < training.likelihoods(found, choruses).mean() - 3
