"""What `verify` is pointed at: a derivation file, a manuscript, or a shipped paper's name."""

from __future__ import annotations

import ast
from pathlib import Path

from symbounds.errors import InputError

DEFAULT = "federated"
TIMEOUT = 10.0


def shipped() -> dict[str, Path]:
    """The shipped papers, the default first. A wheel holds them in the package, a checkout beside it."""
    package = Path(__file__).resolve().parent.parent
    folder = package / "derivations" if (package / "derivations").is_dir() else package.parent / "derivations"
    paths = sorted(folder.glob("[!_.]*.py"), key=lambda path: (path.stem != DEFAULT, path.stem))
    return {path.stem: path for path in paths}


def description(path: Path) -> str:
    """The first paragraph of a file's docstring, read without running the file."""
    docstring = ast.get_docstring(ast.parse(path.read_bytes())) or ""
    return " ".join(docstring.split("\n\n")[0].split())


def own_file(target: str) -> Path:
    if Path(target).suffix.lower() not in (".py", ".tex", ".ltx"):
        papers = ", ".join(shipped())
        raise InputError(f"This is not a .py file, a .tex file or a shipped paper ({papers}).")
    return Path(target)
