"""What was released keeps working. The data here was printed by the release itself: never regenerate it."""

import json
import shlex
from pathlib import Path

import pytest

from symbounds.cli import main
from tests.released.interface import interface

HERE = Path(__file__).parent
SIGNATURES = json.loads((HERE / "signatures.json").read_text())
COMMANDS = json.loads((HERE / "commands.json").read_text())
VERDICT_FIELDS = ("schema", "id", "status", "erratum", "relation", "line", "source", "unmarked")


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_call_written_for_the_release_still_binds(name):
    old, new = SIGNATURES[name], interface()[name]
    if old is None:
        return
    placed = [p for p in old if "POSITIONAL" in p[1]]
    assert new[: len(placed)] == placed
    assert [p for p in old if p not in new] == []
    assert [p for p in new if p not in old and p[2] is None and "VAR" not in p[1]] == []


def assert_keeps(old, new):
    """Every field is still there with a value of its type, and those that carry the verdict are equal."""
    assert old is None or type(new) is type(old)
    if isinstance(old, dict):
        for field, value in old.items():
            assert field not in VERDICT_FIELDS or new[field] == value
            assert_keeps(value, new[field])
    elif isinstance(old, list) and old and isinstance(old[0], dict):
        for pair in zip(old, new, strict=True):
            assert_keeps(*pair)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_keeps_its_flags_status_and_fields(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(HERE)
    status, record = COMMANDS[command]
    assert main(shlex.split(command.replace("OUT", (tmp_path / "out.tex").as_posix()))) == status
    assert (tmp_path / "out.tex").exists() == ("OUT" in command)
    if record is not None:
        printed = json.loads(capsys.readouterr().out)
        if command.startswith("list"):  # Papers may be added.
            printed["papers"] = printed["papers"][: len(record["papers"])]
        assert_keeps(record, printed)
