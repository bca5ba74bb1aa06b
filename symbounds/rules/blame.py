"""Whose fault an exception in a rule or a user's file is, and where it arose."""

from __future__ import annotations

import linecache
from pathlib import Path
from traceback import walk_tb
from types import FrameType

from symbounds.errors import Fault, SymboundsError, brief
from symbounds.rules.twin import INSTALLED, Names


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


def is_our_failure(error: BaseException, file: str) -> bool:
    """Whether symbounds broke, under the last line of the user's own that an exception passed through."""
    if isinstance(error, SymboundsError | OSError):
        return False
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    for frame in reversed(frames):
        module, code = str(frame.f_globals.get("__name__")), frame.f_code
        if code.co_filename == file or code.co_name == "_sympy_":  # That one refuses as SymPy wants it to.
            break
        if module.partition(".")[0] == "symbounds":
            if frame.f_globals is not frames[0].f_globals:  # The module that caught it only made the call.
                return True
        elif not code.co_filename.startswith((*INSTALLED, "<")):
            break
    return isinstance(error, Fault)
