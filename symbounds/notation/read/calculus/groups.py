"""Lists of random variables: `X, Y`, `(X, Y)`, `S[1:n]`, `S^n` and `S_1, \\dots, S_n`."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Add

from symbounds.convert.build import build
from symbounds.convert.inert import inert
from symbounds.notation.names import key
from symbounds.notation.read.calculus.words import Run, heads, parted
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import lone
from symbounds.notation.read.tokens.source import Foreign, Token, split
from symbounds.statements.calculus import joint, minus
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
        elif _may_be_pair(reader, run):
            raise reader.source.ambiguous(run[0].start, "a list, with commas", "a product, with * or \\cdot")
        else:
            found.append(joint(_slice(reader, run, end) or reader.expression(run, end)))
    return found


def _may_be_pair(reader: Reader, run: Run) -> bool:
    """Some books write `H(XY)` for a joint entropy."""
    names = [token.text for token in heads(run)]
    letters = names if reader.source.is_latex else list("".join(names)) * (len(run) == 1)
    is_row = all(token.kind not in ("SIGN", "TIMES", "GROUP", "SQUARE") for token in run) and len(letters) > 1
    return is_row and all(
        x.isalpha() and x.isupper() and (reader.source.is_latex or reader.vocabulary.is_scalar(x))
        for x in letters
    )


def _through(reader: Reader, before: list[Term], dots: Token, closing: Term) -> list[Term]:
    """The entries before the dots and the one after them, which count up or down by one, as a slice."""
    last, entries = closing.args[0], [one.args[0] for one in before[-2:]]
    alike = [
        x.args[1] for x in entries if x.op == "element" and len(x.args) == 2 and x.args[:1] == last.args[:1]
    ]
    is_run = bool(alike) and last.op == "element" and entries[-1].args[1:] == (alike[-1],)
    step = build(minus(alike[1], alike[0])) if alike[1:] else None
    count = 2 if step is not None and step.is_number else 1
    if not is_run or (count == 2 and step not in (1, -1)):
        raise reader.source.error(
            dots.start, r"Write a run of entries as S_1, \dots, S_n or S[1:n].", Foreign
        )
    ends = alike[-count], last.args[1]
    length = build(minus(*ends[::-1]))
    is_down = all(
        x.could_extract_minus_sign() for x in Add.make_args(length) if length.is_number or not x.is_number
    )
    return [*before[:-count], joint(call("slice", last.args[0], *ends[:: -1 if is_down else 1]))]


def _slice(reader: Reader, run: Run, end: int) -> Term | None:
    factor = lone(reader.side(run, end)) if run and run[0].kind == "NAME" else None
    if factor is None:
        return None
    name, below, above = factor.head.text, factor.script("SUB"), factor.script("SUP")
    above = factor.power.head if factor.power and factor.power.is_bare else above
    ends = parted(below.contents, ":") if below else []
    is_raised = above is not None and bool(above.names) and name[0].isupper()
    if (
        above
        and not above.names
        and name[0].isupper()
        and reader.source.is_latex
        and (below or reader.vocabulary.is_indexed(name))
    ):
        raise reader.source.ambiguous(above.start, "a slice, such as X_{1:2}", "a power, in brackets")
    signs = [script.contents[0] for script in (below, above) if script and script.contents]
    if any(t.text in ("-", r"\setminus", r"\backslash") for t in signs) and name[0].isupper():
        raise reader.source.error(factor.start, "Write all the entries but one as two slices.", Foreign)
    if len(factor.suffixes) > (below is not None) + is_raised or not (len(ends) == 2 or is_raised):
        return None
    if is_raised and above and (len(ends) == 2 or above.contents[0].is_bracket("()") and not factor.power):
        return None
    is_entered = any(core == key(name) for core, _ in reader.vocabulary.subscripts)
    if (
        is_raised
        and above
        and not (above.names <= set("nmNi") or (is_entered and above.names <= set("nmNijkKtT")))
    ):
        raise reader.source.error(
            above.start, "This may be a power, an iterate or a slice. Use brackets or a subscript.", Foreign
        )
    limits = [reader.expression(one, end) for one in ends] or [number(1)]
    limits += [reader.value(above)] if is_raised and above else []
    return call("slice", inert(reader.vocabulary.base(name, reader.source.is_latex)), *limits)
