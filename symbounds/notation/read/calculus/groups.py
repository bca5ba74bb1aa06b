"""Lists of random variables: `X, Y`, `(X, Y)`, `S[1:n]`, `S^n` and `S_1, \\dots, S_n`."""

from __future__ import annotations

from collections.abc import Sequence

from symbounds.convert.inert import inert
from symbounds.notation.read.calculus.words import Run, parted
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import lone
from symbounds.notation.read.tokens.source import Foreign, Token, split
from symbounds.statements.calculus import joint
from symbounds.statements.terms import Term, call, number


def group(reader: Reader, tokens: Sequence[Token], end: int) -> Term:
    """All of them as one."""
    return joint(*(item for one in groups(reader, tokens, end) for item in one.args))


def groups(reader: Reader, tokens: Sequence[Token], end: int) -> list[Term]:
    """One for each entry of the list."""
    found: list[Term] = []
    runs = iter(split(tokens, "COMMA", "AND"))
    for run in runs:
        if [token.kind for token in run] == ["DOTS"]:
            found = _through(reader, found, run[0], group(reader, next(runs, ()), end))
        elif len(run) == 1 and run[0].is_bracket("()") and len(split(run[0].inner, "COMMA")) > 1:
            found.append(group(reader, run[0].inner, run[0].end - 1))
        else:
            found.append(joint(_slice(reader, run, end) or reader.expression(run, end)))
    return found


def _through(reader: Reader, before: list[Term], dots: Token, closing: Term) -> list[Term]:
    """The entries before the dots, which count up by one, and the entry after them, as one slice."""
    last, entries = closing.args[0], [one.args[0] for one in before]
    alike = [x for x in entries[-2:] if x.op == "element" and x.args[:1] == last.args[:1]]
    count = 2 if [x.args[1:] for x in alike] in [[(number(k),), (number(k + 1),)] for k in (0, 1)] else 1
    is_step = (
        count == 2 or len(alike) < 2 or not all(x.args[1].op == "" and not x.args[1].free for x in alike)
    )
    if last.op != "element" or len(last.args) != 2 or alike[-1:] != entries[-1:] or not alike or not is_step:
        raise reader.source.error(
            dots.start, r"Write a run of entries as S_1, \dots, S_n or S[1:n].", Foreign
        )
    return [*before[:-count], joint(call("slice", last.args[0], entries[-count].args[1], last.args[1]))]


def _slice(reader: Reader, run: Run, end: int) -> Term | None:
    factor = lone(reader.side(run, end)) if run and run[0].kind == "NAME" else None
    if factor is None:
        return None
    name, below, above = factor.head.text, factor.script("SUB"), factor.script("SUP")
    above = factor.power.head if factor.power and factor.power.is_bare else above
    ends = parted(below.contents, ":") if below else []
    is_raised = above is not None and bool(above.names) and name[0].isupper()
    signs = [script.contents[0] for script in (below, above) if script and script.contents]
    if any(t.text in ("-", r"\setminus", r"\backslash") for t in signs) and name[0].isupper():
        raise reader.source.error(factor.start, "Write all the entries but one as two slices.", Foreign)
    if len(factor.suffixes) > (below is not None) + is_raised or not (len(ends) == 2 or is_raised):
        return None
    if is_raised and above and (len(ends) == 2 or above.contents[0].is_bracket("()") and not factor.power):
        return None
    limits = [reader.expression(one, end) for one in ends] or [number(1)]
    limits += [reader.value(above)] if is_raised and above else []
    return call("slice", inert(reader.vocabulary.base(name, reader.source.is_latex)), *limits)
