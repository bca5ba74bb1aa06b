import compileall
import gc
import json
import textwrap
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

import symbounds
from symbounds.cli import main
from symbounds.processes import RARELY

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.set_threshold(*RARELY)


def pytest_configure(config):
    """As an install does. Where Python writes no bytecode, each child process would compile the package."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(symbounds.__path__[0], quiet=2)


@pytest.fixture
def verify(tmp_path, monkeypatch, capfd):
    """Write a file in a scratch folder, and run `symbounds verify --json` on it."""
    monkeypatch.chdir(tmp_path)

    def run(name, source, *options):
        data = source if isinstance(source, bytes) else textwrap.dedent(source).lstrip("\n").encode()
        (tmp_path / name).write_bytes(data)
        code = main(["verify", name, "--json", *options])
        out, err = capfd.readouterr()
        assert "Traceback" not in err, err
        found = json.loads(out)
        statuses = [claim["status"] for claim in found["claims"]]
        return SimpleNamespace(code=code, err=err, statuses=statuses, **found)

    return run


@pytest.fixture
def without_hints(monkeypatch):
    """For tests of many verdicts that read no hint, since the search for one costs more than the verdict."""
    for module in ("symbounds.prover.decide", "symbounds.prover.calculus.decide"):
        monkeypatch.setattr(f"{module}.hinted", lambda verdict, judge: ())
