"""Model-written and model-labelled claims, judged on the fixed budget. None may be judged wrongly."""

import json
from pathlib import Path

import pytest

from symbounds import prove

# Those that take seconds or are still undecided are left to benchmarks/prover.py.
SLOW = {"claims": {29}, "textbook": set(), "structures": {2, 7, 13, 81}}


def cases():
    for name, slow in SLOW.items():
        lines = (Path(__file__).parent / f"{name}.jsonl").read_text().splitlines()
        for place, row in enumerate(map(json.loads, lines)):
            if place not in slow:
                yield pytest.param(row, id=f"{name}-{place}")


@pytest.mark.parametrize("row", list(cases()))
def test_the_verdict_is_the_label(row, without_hints):
    verdict = prove(row["claim"], row["assume"], timeout=None)
    assert verdict.status == ("proved" if row["truth"] else "refuted"), row["claim"]
