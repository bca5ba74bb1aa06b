"""The tree of one level of a formula, built by the LALR parser of `grammar.lark`."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

from symbounds.errors import SymboundsError
from symbounds.notation.read.tokens.source import DEEPEST_NESTING, Foreign, ParseError, Source, Token

_ATOMS = "NAME NUMBER CONSTANT FUNCTION OPERATOR BIG SET FOREIGN GROUP BRACES INDEX"
_TERMINAL = dict.fromkeys(_ATOMS.split(), "ATOM")
_HINTS = {
    "DOTS": "Dots cannot be read: write the sum or the product with its limits.",
    "BAR": "This bar has no partner. For nested absolute values write \\left| and \\right|, or abs().",
    "STACK": "What stands over this sign may change its meaning. Only a tag such as (a) is read.",
}


@dataclass
class Factor:
    """A head with its scripts. `times` is the `*` or `/` before it, and `power` a plain `**` after it."""

    head: Token
    end: int
    suffixes: list[tuple[Token, Token | None]] = field(default_factory=list)
    power: Factor | None = None
    times: Token | None = None
    negated: bool = False

    @property
    def start(self) -> int:
        return self.head.start

    @property
    def is_bare(self) -> bool:
        return not self.suffixes and self.power is None

    def script(self, kind: str) -> Token | None:
        return next((argument for sign, argument in self.suffixes if sign.kind == kind), None)

    def tokens(self) -> Iterator[Token]:
        factor: Factor | None = self
        while factor:
            yield factor.head
            yield from (token for suffix in factor.suffixes for token in suffix if token)
            factor = factor.power


Row = deque[Factor]


def beside(row: Row) -> Factor | None:
    """The next factor, if no `*` or `/` comes before it."""
    return row[0] if row and row[0].times is None else None


def bracket_after(row: Row) -> Token | None:
    following = beside(row)
    if following is None:
        return None
    head = following.head
    head = head.inner[0] if head.kind == "BRACES" and len(head.inner) == 1 else head
    return head if head.is_bracket("()", "[]", "{}") else None


@dataclass
class Summand:
    factors: list[Factor]
    negated: bool = False


@dataclass
class Clause:
    """Sides joined by relations, and words such as `integer`. `joint` is the `,`, `and` or `or` before it."""

    sides: list[list[Summand]]
    relations: list[Token]
    qualities: list[Token]
    joint: Token | None = None

    @property
    def start(self) -> int:
        return self.sides[0][0].factors[0].start

    @property
    def end(self) -> int:
        return self.sides[-1][-1].factors[-1].end


def lone(side: list[Summand]) -> Factor | None:
    """The one factor that a side consists of, if it does."""
    is_lone = len(side) == 1 and len(side[0].factors) == 1 and not side[0].negated
    return side[0].factors[0] if is_lone else None


def _is(item: Any, *kinds: str) -> bool:
    return isinstance(item, Token) and item.kind in kinds


def _signed(items: list[Any]) -> Iterator[tuple[Token | None, bool, Any]]:
    """Each node, with the joint before it and whether the signs before it negate it."""
    joint, negated = None, False
    for item in items:
        if _is(item, "SIGN"):
            negated ^= item.text == "-"
        elif isinstance(item, Token):
            joint = item
        else:
            yield joint, negated, item
            joint, negated = None, False


def _start(items: list[Any]) -> list[Clause]:
    for joint, _, clause in _signed(items):
        clause.joint = joint
    return items[::2]


def _clause(items: list[Any]) -> Clause:
    sides = [item for item in items if isinstance(item, list)]
    return Clause(sides, [x for x in items if _is(x, "REL")], [x for x in items if _is(x, "QUALITY")])


def _sum(items: list[Any]) -> list[Summand]:
    terms: list[Summand] = []
    for _, negated, factors in _signed(items):
        if terms and terms[-1].factors[-1].head.kind == "BIG":  # The sign of `\sum_i -x_i` is inside.
            factors[0].negated = negated
            terms[-1].factors += factors
        else:
            terms.append(Summand(factors, negated))
    return terms


def _term(items: list[Any]) -> list[Factor]:
    for times, negated, factor in _signed(items):
        factor.times, factor.negated = times, negated
    return [item for item in items if isinstance(item, Factor)]


def _factor(items: list[Any]) -> Factor:
    factor, rest = Factor(items[0], items[-1].end), iter(items[1:])
    for sign in rest:
        if sign.kind == "POWER":
            raised = list(rest)
            if _is(raised[0], "SIGN") and raised[0].text == "+":
                raise _Refused(raised[0], "For a positive part write max(x, 0).")
            _, negated, exponent = next(_signed(raised))
            exponent.negated, factor.power = negated, exponent
        else:
            factor.suffixes.append((sign, next(rest) if sign.kind in ("SUP", "SUB") else None))
    return factor


def _number(digits: list[Token]) -> Token:
    text = "".join(" " * (a.end < b.start) + b.text for a, b in zip(digits, digits[1:], strict=False))
    return Token("NUMBER", digits[0].text + text, digits[0].start, digits[-1].end, gap=digits[0].gap)


def _command(items: list[Token]) -> Token:
    name, *arguments = items
    token = Token(name.kind, name.text, name.start, arguments[-1].end, tuple(arguments), name.gap)
    if token.depth > DEEPEST_NESTING:
        raise _Refused(name, "")
    return token


class _Refused(Exception):
    """A token and what is wrong with it. With no reason, it is nested too deeply."""


@cache
def _parser() -> Any:
    from lark import Lark
    from lark import Token as Terminal

    def unwrapping(build: Callable[[list[Any]], Any]) -> Callable[[list[Any]], Any]:
        return lambda items: build([item.value if isinstance(item, Terminal) else item for item in items])

    rules = (_start, _clause, _sum, _term, _factor, _number, _command)
    builder = SimpleNamespace(**{rule.__name__[1:]: unwrapping(rule) for rule in rules})
    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", transformer=builder, maybe_placeholders=False)


def parse(tokens: Sequence[Token], source: Source, end: int) -> list[Clause]:
    """The clauses that the tokens spell. `end` is where to point if something is missing."""
    from lark import Token as Terminal
    from lark import UnexpectedToken

    tokens = _over(tokens)
    if len(tokens) == 1 and tokens[0].kind in _TERMINAL:
        return [Clause([[Summand([Factor(tokens[0], tokens[0].end)])]], [], [])]
    parser, token = _parser().parse_interactive(), None
    try:
        for token in tokens:
            terminal = Terminal(_TERMINAL.get(token.kind, token.kind), "")
            terminal.value = token
            parser.feed_token(terminal)
        token = None
        return parser.feed_eof()
    except UnexpectedToken:
        raise _unexpected(token, source, end) from None
    except _Refused as refusal:
        culprit, reason = refusal.args
        raise source.error(culprit.start, reason) if reason else source.too_deep(culprit.start) from None


def _over(tokens: Sequence[Token]) -> Sequence[Token]:
    """`a \\over b` makes a fraction of all that shares its braces, and `a \\bmod b` a remainder."""
    places = [at for at, token in enumerate(tokens) if token.kind == "OVER" or token.text == r"\bmod"]
    if len(places) != 1 or not 0 < places[0] < len(tokens) - 1:
        return tokens
    halves = (tokens[: places[0]], tokens[places[0] + 1 :])
    above, below = (Token("BRACES", "{}", half[0].start, half[-1].end, tuple(half)) for half in halves)
    return [Token("FRAC", tokens[places[0]].text, above.start, above.start), above, below]


def _unexpected(token: Token | None, source: Source, end: int) -> SymboundsError:
    if token is None:
        return source.error(end, "A value is missing here.")
    shown = source.excerpt(token.start, token.end) or token.text
    if token.kind in _HINTS:
        return source.error(token.start, _HINTS[token.kind], Foreign)
    if token.kind in ("OTHER", "MARK"):
        return source.error(token.start, f"Cannot read {shown}: it is not part of the notation.", Foreign)
    hint = " This text is read as LaTeX, where a power is ^." if source.is_latex and shown == "*" else ""
    return source.error(token.start, f"Did not expect {shown} here.{hint}", ParseError)
