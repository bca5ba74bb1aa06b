"""Runs a derivation file so that one failing statement does not hide the rest."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from types import FrameType, ModuleType, TracebackType
from typing import Any

from symbounds.errors import InputError
from symbounds.paper.docket import Postponed
from symbounds.paper.paper import Paper
from symbounds.paper.targets import shipped
from symbounds.report.files import read_text
from symbounds.report.findings import Mistake, _line_in, mistake

_MODULE = "__derivation__"
_GUARD = "__symbounds_guard__"
_UNAWAITED, _POSTPONED = "__symbounds_unawaited__", "__symbounds_postponed__"
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def run_file(path: Path, watch: Callable[[dict[str, Any]], None] | None = None) -> list[Mistake]:
    """Run the file and return its mistakes. `watch` sees the variables in scope after each statement."""
    source = path.read_text("utf-8") if path in shipped().values() else read_text(path)
    guards = _Guards(str(path), watch)
    try:
        tree = ast.parse(source, str(path))
        tree.body = guards.around(tree.body, every=True)
        code = compile(ast.fix_missing_locations(tree), str(path), "exec", dont_inherit=True)
    except SyntaxError as error:
        return [Mistake(f"This is not valid Python: {error.msg}.", str(path), error.lineno or 1)]
    except (ValueError, RecursionError, MemoryError) as error:
        return [Mistake(f"Python cannot read this file: {error}.", str(path))]
    with _as_module(path) as names:
        names |= {_GUARD: guards.guard, _UNAWAITED: guards.unawaited, _POSTPONED: _postponed}
        try:
            exec(code, names)  # A derivation file is a program, and its user asked us to run it.
        except SystemExit as stop:
            if stop.code or guards.claims_after(stop):
                guards.mistakes.append(mistake(stop, str(path)))
        for paper in guards.waiting:
            paper._run.docket.close()
    return list(dict.fromkeys(guards.all_mistakes()))


@contextmanager
def _as_module(path: Path) -> Iterator[dict[str, Any]]:
    """A namespace in which the file imports its neighbours, as under `python file.py`."""
    module, folder, before = ModuleType(_MODULE), path.resolve().parent, set(sys.modules)
    module.__file__ = str(path)
    sys.modules[_MODULE] = module
    sys.path.insert(0, str(folder))
    arguments, sys.argv = sys.argv, [str(path)]
    try:
        yield vars(module)
    finally:
        sys.argv = arguments
        if str(folder) in sys.path:
            sys.path.remove(str(folder))
        # The next file may have different neighbours of the same names.
        for name in set(sys.modules) - before:
            if name == _MODULE or Path(getattr(sys.modules[name], "__file__", None) or "").parent == folder:
                del sys.modules[name]


class _Guards:
    """Wraps statements in `with guard(number):`, which records a failure and lets the file go on."""

    def __init__(self, file: str, watch: Callable[[dict[str, Any]], None] | None) -> None:
        self.file, self.watch = file, watch
        self.statements: list[ast.stmt] = []
        self.mistakes: list[Mistake] = []
        self.waiting: set[Paper] = set()
        self._late: list[tuple[int, Mistake]] = []  # Each with the number of mistakes before its claim.
        self.lost: dict[str, int | None] = {}  # A name that a failure left unset, and the line at fault.

    def around(self, body: list[ast.stmt], every: bool) -> list[ast.stmt]:
        """Guard every statement of the module's own flow, and elsewhere only the claims."""
        guarded = []
        for statement in body:
            if not isinstance(statement, ast.Try | ast.TryStar):  # There the author handles failures.
                inside = every and isinstance(statement, ast.For | ast.If)
                for part in ("body", "orelse"):
                    if getattr(statement, part, None):
                        setattr(statement, part, self.around(getattr(statement, part), inside))
            is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
            is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
            if (every or _claim_call(statement)) and not is_future and not is_docstring:
                call = ast.Call(ast.Name(_GUARD, ast.Load()), [ast.Constant(len(self.statements))], [])
                if claim := _claim_call(statement):
                    _unawait(claim)
                self.statements.append(statement)
                statement = ast.copy_location(ast.With([ast.withitem(call)], [statement]), statement)
            guarded.append(statement)
        return guarded

    def guard(self, number: int) -> _Guard:
        return _Guard(self, self.statements[number])

    def unawaited(self, method: Any, line: int) -> Any:
        """A claim whose verdict the file does not use is judged while the file goes on."""
        if getattr(method, "__func__", None) is not Paper.claim:
            return method
        self.waiting.add(method.__self__)

        def claim(*given: Any, **named: Any) -> None:
            def failed(error: Exception) -> None:
                self._late.append(
                    (place, mistake(error, self.file, line, given[0] if given else named["id"]))
                )

            place = len(self.mistakes)
            method.__self__._claim_later(failed, *given, **named)

        return claim

    def all_mistakes(self) -> list[Mistake]:
        """In the order of their statements."""
        early = [(place + 0.5, found) for place, found in enumerate(self.mistakes)]
        return [found for _, found in sorted([*self._late, *early], key=lambda pair: pair[0])]

    def claims_after(self, stop: SystemExit) -> bool:
        line = _line_in(self.file, stop) or 0
        return any(_claim_call(statement) and statement.lineno > line for statement in self.statements)

    def failed(self, statement: ast.stmt, error: Exception, frame: FrameType) -> None:
        claim = _claim_id(statement, frame.f_locals)
        found = mistake(error, self.file, statement.lineno, claim)
        name = error.name if isinstance(error, NameError) else None
        cause = self.lost.get(name, self.lost.get("*")) if name else None
        if cause is None:
            close = get_close_matches(name, [*frame.f_globals, *frame.f_locals], 1, 0.7) if name else []
            advice = f". Did you mean {close[0]}?" if close else ""
            self.mistakes.append(Mistake(found.message + advice, self.file, found.line, claim))
        elif claim:
            message = f"Not judged: it needs {name}, which the error at line {cause} left unset."
            self.mistakes.append(Mistake(message, self.file, statement.lineno, claim))
        # A stale or half-built value would give later claims a verdict about the wrong thing.
        for changed in _changed(statement, frame.f_globals) if frame.f_locals is frame.f_globals else ():
            frame.f_globals.pop(changed, None)
            self.lost[changed] = cause or found.line


class _Guard:
    def __init__(self, guards: _Guards, statement: ast.stmt) -> None:
        self.guards, self.statement = guards, statement

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        frame = sys._getframe(1)
        if self.guards.watch:
            self.guards.watch(frame.f_locals)
        if isinstance(error, Exception):
            self.guards.failed(self.statement, error, frame)
        return isinstance(error, Exception)


def _unawait(claim: ast.Call) -> None:
    """Rewrite `paper.claim(id, every.prove(...))`, whose verdicts nobody else sees, so that neither waits."""

    def through(hook: str, method: ast.expr, also: ast.expr) -> ast.Call:
        return ast.copy_location(ast.Call(ast.Name(hook, ast.Load()), [method, also], []), method)

    match claim:
        case ast.Call(ast.Attribute(ast.Name()), [_, ast.Call(ast.Attribute(attr="prove")) as inner]):
            inner.func = through(_POSTPONED, inner.func, claim.func)
    claim.func = through(_UNAWAITED, claim.func, ast.Constant(claim.lineno))


def _postponed(prove: Any, claim: Any) -> Any:
    from symbounds.learning.general.problems import AnyProblem

    if (getattr(prove, "__func__", None), getattr(claim, "__func__", None)) != (
        AnyProblem.prove,
        Paper.claim,
    ):
        return prove

    def later(*given: Any, assume: Any = (), **wrong: Any) -> Any:
        *parts, assume = (x[:] if isinstance(x, list) else x for x in (*given, assume))
        for name in wrong:
            raise InputError(f"prove has no argument {name}.")
        return Postponed(partial(prove, *parts, assume=assume))

    return later


def _claim_call(statement: ast.stmt) -> ast.Call | None:
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not isinstance(call, ast.Call):
        return None
    is_wrapped = isinstance(call.func, ast.Call) and getattr(call.func.func, "id", None) == _UNAWAITED
    return call if is_wrapped or getattr(call.func, "attr", None) == "claim" else None


def _claim_id(statement: ast.stmt, names: dict[str, Any]) -> str | None:
    """The id of the claim that a statement makes, as far as it can be told without running anything."""
    call = _claim_call(statement)
    ids = [*call.args[:1], *(word.value for word in call.keywords if word.arg == "id")] if call else []

    def spelled(node: ast.expr) -> str:
        if isinstance(node, ast.Constant):
            return str(node.value)
        if isinstance(node, ast.JoinedStr):
            return "".join(map(spelled, node.values))
        if isinstance(node, ast.FormattedValue):
            return spelled(node.value)
        known = names.get(node.id) if isinstance(node, ast.Name) else None
        return str(known) if isinstance(known, str | int) else "{" + ast.unparse(node) + "}"

    return spelled(ids[0]) if ids else None


def _changed(node: ast.AST, names: dict[str, Any]) -> Iterator[str]:
    """The module's names that a statement binds or may alter."""
    if isinstance(node, _SCOPES):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, ast.comprehension):
        yield from _changed(node.iter, names)
    elif not isinstance(node, ast.Lambda):
        owner = _altered(node)
        if owner and not isinstance(names.get(owner), Paper | ModuleType):
            yield owner
        for child in ast.iter_child_nodes(node):
            yield from _changed(child, names)


def _altered(node: ast.AST) -> str | None:
    """The `x` of `x[k] = ...`, `x.a = ...` or a bare `x.append(...)`."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        node = node.value.func
        if getattr(node, "attr", None) not in ("append", "extend", "insert", "add", "update", "setdefault"):
            return None
    elif not isinstance(getattr(node, "ctx", None), ast.Store):
        return None
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
