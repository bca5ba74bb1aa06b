import json
import textwrap
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from symbounds.cli import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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
