"""Whose fault an exception inside a rule is, and where it arose."""

from __future__ import annotations

import linecache
from pathlib import Path
from traceback import walk_tb
from types import FrameType

from symbounds.errors import Fault, brief
from symbounds.rules.twin import Names


def _since_their_last(error: BaseException) -> list[tuple[FrameType, int]]:
    frames = list(walk_tb(error.__traceback__))
    theirs = [j for j, (frame, _) in enumerate(frames) if isinstance(frame.f_globals, Names)]
    return frames[max(theirs, default=0) :]


def line_of(error: BaseException) -> str:
    """The user's last line on the way to the error, as a remark in brackets."""
    frame, number = _since_their_last(error)[0]
    if not isinstance(frame.f_globals, Names):
        return ""
    file = frame.f_code.co_filename
    source = brief(linecache.getline(file, number).strip(), 100)
    return f" ({Path(file).name}, line {number}{f': {source}' * bool(source)})"


def is_ours(error: BaseException) -> bool:
    """Whether it arose deeper in symbounds than the module that the rule gave its values to."""
    modules = {str(frame.f_globals.get("__name__")) for frame, _ in _since_their_last(error)}
    entered = [x for x in modules if x.startswith("symbounds.") and not x.startswith("symbounds.rules")]
    return isinstance(error, Fault) or len(entered) > 1
