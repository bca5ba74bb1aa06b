"""The manual's list of trusted code: its sizes are true, and the kernel leans on nothing outside it."""

import re

from tests.test_layers import MODULES, PACKAGE, ROOT, imports

SECTION = (ROOT / "docs" / "proving.md").read_text().split("## What a verdict trusts")[1]
ROWS = re.findall(r"^\| [^|]+ \| ([^|]+) \| ([\d,]+) \|$", SECTION, re.MULTILINE)


def files(cell):
    paths = [PACKAGE / name for name in re.findall(r"`([^`]+)`", cell)]
    return [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]


def test_the_sizes_are_within_a_twentieth():
    assert len(ROWS) > 4
    for cell, stated in ROWS:
        lines = sum(len(file.read_text().splitlines()) for file in files(cell))
        assert abs(int(stated.replace(",", "")) - lines) <= max(50, lines / 20), (cell, lines)


def test_the_judges_import_only_what_is_listed():
    listed = {file for cell, _ in ROWS for file in files(cell)}
    judges = files("`statements/` `prover/kernel/` `prover/refute/witness.py`")
    used = {MODULES[name] for file in judges for name in imports(file)}
    plain = {PACKAGE / "errors.py", PACKAGE / "results" / "__init__.py"}
    assert used - plain <= listed
