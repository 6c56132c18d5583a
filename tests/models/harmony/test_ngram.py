import shutil
import subprocess

import numpy as np
import pytest

from sideman.models.harmony.ngram import END, START, Ngram

# No context is followed by every symbol: OpenGrm would have nothing to back off for, and does something else there.
SYMBOLS = 20
CHANCES = 1 / np.arange(2, SYMBOLS + 2)
SEQUENCES = np.random.default_rng(0).choice(SYMBOLS, (20, 10), p=CHANCES / CHANCES.sum()).tolist()


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_every_context_sums_to_one_even_with_a_symbol_never_seen(order):
    ngram = Ngram(SEQUENCES, SYMBOLS + 1, order, k=2)
    assert max(map(len, ngram.chances)) == order - 1
    for context in ngram.chances:
        assert sum(ngram.chance(context, symbol) for symbol in (*range(SYMBOLS + 1), END)) == pytest.approx(1)


@pytest.mark.skipif(not shutil.which("ngrammake"), reason="OpenGrm NGram is not installed")
@pytest.mark.parametrize("k", [1, 4])
@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_the_probabilities_are_opengrms(tmp_path, order, k):
    (tmp_path / "text").write_text("".join(" ".join(map(str, sequence)) + "\n" for sequence in SEQUENCES))
    script = f"""ngramsymbols text > symbols && farcompilestrings --symbols=symbols --keep_symbols text > far &&
        ngramcount --order={order} far | ngrammake --method=witten_bell --witten_bell_k={k} | ngramprint --ARPA"""
    arpa = subprocess.run(script, shell=True, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    ngram, checked = Ngram(SEQUENCES, SYMBOLS, order, k), 0
    for chance, words, *backoff in (line.strip().split("\t") for line in arpa.splitlines() if "\t" in line.strip()):
        gram = tuple({"<s>": START, "</s>": END}.get(word) or int(word) for word in words.split())
        if backoff:
            assert ngram.backoff.get(gram, 1) == pytest.approx(10 ** float(backoff[0]), rel=1e-3)
        if gram != (START,):
            assert ngram.chance(gram[:-1], gram[-1]) == pytest.approx(10 ** float(chance), rel=1e-3)
            checked += 1
    assert checked == sum(map(len, ngram.chances.values()))
