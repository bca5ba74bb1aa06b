"""The two files whose claims are steps of proofs."""

import pytest

from tests.derivations.sides import load


@pytest.mark.parametrize(("name", "count"), [("information_chain", 14), ("local_sgd", 10)])
def test_every_step_is_proved(name, count):
    paper = load(name)["paper"]
    assert [verdict.status for verdict in paper.verdicts.values()] == ["proved"] * count
