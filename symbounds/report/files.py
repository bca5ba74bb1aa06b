"""Reading a user's files, and writing ours whole or not at all."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from symbounds.errors import InputError, LimitError

LARGEST_FILE = 20_000_000
SIGNATURE = "% A report written by symbounds.\n"


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError("This is not an ordinary file." if path.exists() else "There is no such file.")
        if path.stat().st_size > LARGEST_FILE:
            raise LimitError(f"{path} is larger than the limit of {LARGEST_FILE // 10**6} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Latin-1, with plain line ends and no byte-order mark."""
    from bs4.dammit import UnicodeDammit

    # It goes by the mark and then by this order. A statistical guess can take a short UTF-8 file for Latin-1.
    text = UnicodeDammit(read_bytes(path), user_encodings=["utf-8", "latin-1"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path} is not text in UTF-8, Latin-1, or UTF-16 with a byte-order mark.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a place that cannot hold a report, or that holds the user's own work."""
    if not os.path.isdir(path.parent):
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    if path.suffix == ".py":
        raise InputError(f"--latex takes the name of the report to write, such as report.tex, not {path}.")
    if os.path.exists(path) and any(os.path.exists(other) and path.samefile(other) for other in inputs):
        raise InputError(f"The report would overwrite {path}, which is being checked. Give it another name.")
    old = read_bytes(path) if os.path.exists(path) else b""
    if not old.startswith(SIGNATURE.encode()) and re.search(rb"\\documentclass|%\s*symbounds:", old):
        raise InputError(
            f"{path} is a manuscript, and --latex would overwrite it. Name a new file for the report."
        )


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """Write every file beside its place first, so that a full disk leaves the old ones as they were."""
    drafts = {path: path.with_name(f".{os.getpid()}-{place}.part") for place, path in enumerate(contents)}
    try:
        for path, draft in drafts.items():
            draft.write_bytes(contents[path])
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        for draft in filter(os.path.exists, drafts.values()):
            draft.unlink()
