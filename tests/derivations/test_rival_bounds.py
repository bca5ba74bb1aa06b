"""The file's numbers are held against enumeration in tests/learning/finite/test_rivals.py."""

import numpy as np

from tests.derivations.sides import load


def test_every_claim_is_proved_and_every_curve_lies_above_gen():
    file = load("rival_bounds")
    assert [verdict.status for verdict in file["paper"].verdicts.values()] == ["proved"] * 21
    *bounds, gen = (line.get_ydata() for line in file["compared"]().axes[0].lines)
    assert len(bounds) == 5 and np.all(np.array(bounds) >= np.array(gen) - 1e-12)
