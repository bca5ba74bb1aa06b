"""From the tree of a formula to a term: sums, products, powers and brackets.

What people read in two ways is refused.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from symbounds.convert import guarded
from symbounds.convert.inert import inert
from symbounds.errors import SymboundsError
from symbounds.notation.read import calls, matrices, opaque, ranges, statements, variables
from symbounds.notation.read.calculus import operators
from symbounds.notation.read.calculus.survey import TRANSPOSE
from symbounds.notation.read.functions import FUNCTIONS
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.syntax import Factor, Row, Summand, lone
from symbounds.notation.read.tokens.source import DEEPEST_NESTING, Foreign, ParseError, Token
from symbounds.statements.terms import Term, call, joined, quotient

_NAMED = ("NAME", "FUNCTION", "OPERATOR", "BIG")
_LETTERS, _PLAIN_WORDS = re.compile("[A-Za-z]*"), ("pi", "oo", "inf", "ln")
_BRACKETS = {"||": "abs", "⌊⌋": "floor", "⌈⌉": "ceiling"}


class ExpressionReader(Reader):
    def sum(self, terms: list[Summand]) -> Term:
        ranges.check_reach(self, terms)
        for term in terms:
            if term.negated:
                self._check_braces(term.factors[0])
        values = [self.product(deque(term.factors)) for term in terms]
        signed = [call("neg", x) if term.negated else x for term, x in zip(terms, values, strict=True)]
        return self.checked(joined("add", signed), terms[0].factors[0].start)

    def product(self, row: Row) -> Term:
        """The product of all the factors, which it takes off the row."""
        values: list[Term] = []
        start, alone = row[0].start, len(row) == 1
        while row:
            factor = row[0]
            if not alone:
                self._check_braces(factor)
            following = row[1] if len(row) > 1 else None
            value = self.item(row)
            divides = bool(values and factor.times and factor.times.text == "/")
            values.append(call("reciprocal", value) if divides else value)
            if row and row[0].times is None:
                self._check_beside(factor, row, row[0] is following, start if divides else None)
        return self.checked(joined("mul", values), start)

    def _check_braces(self, factor: Factor) -> None:
        inner = factor.head.inner if factor.head.kind == "BRACES" else ()
        if any(token.kind == "SIGN" for token in inner):
            terms = self.side(inner, factor.head.end)
            if len(terms) > 1 or terms[0].negated:
                raise self._invisible(factor.head)

    def _invisible(self, braces: Token) -> SymboundsError:
        inside = self.shown(braces)[1:-1]
        return self.source.ambiguous(
            braces.start, f"({inside})", f"{inside} with no brackets, as TeX shows it"
        )

    def _check_beside(self, left: Factor, row: Row, adjacent: bool, start: int | None) -> None:
        """Refuse two factors with no sign between them, where that may not be their product.

        If `left` is a divisor, `start` is where its dividend starts.
        """
        right = row[0]
        one, other = self.source.excerpt(left.start, right.start), self.shown(right, row[-1])
        if start is not None:
            above = self.source.excerpt(start, (left.times or left).start)
            raise self.source.ambiguous(right.start, f"{above}/({one} {other})", f"({above}/{one}) {other}")
        if right.head.gap == 2:
            raise self.source.error(right.start, "A wide space parts two formulas here. Give one at a time.")
        if not adjacent:
            return
        if self.source.is_latex and self.source.is_typed and left.head.kind == right.head.kind == "NAME":
            word = _LETTERS.match(self.source.text, left.start)[0]  # type: ignore[index]
            is_whole = len(word) > 1 and not self.source.text[: left.start][-1:].isalpha()
            if is_whole and self.is_judged and (word in _PLAIN_WORDS or self.vocabulary.is_scalar(word)):
                meant = f"the one name {word}, which plain text has and LaTeX lacks"
                raise self.source.ambiguous(left.start, " ".join(word), meant)
        is_number = left.head.kind == "NUMBER" and left.is_bare
        # TeX reads x2 as a product, but what a PDF gives for x squared looks the same.
        is_name = left.head.kind == "NAME" and left.is_bare and not (self.source.is_latex and one.isascii())
        if right.head.kind == "NUMBER" and (is_number or is_name):
            raise self.source.error(right.start, f"Put *, ^ or _ between {one} and {self.shown(right)}.")
        is_numeric = all(token.kind == "DIGIT" for part in right.head.inner for token in part.contents)
        if is_number and right.head.text == "frac" and right.is_bare and is_numeric:
            fraction = self.shown(right)
            raise self.source.ambiguous(right.start, f"{one}+{fraction}", rf"{one}\cdot{fraction}")
        power = left.power if left.power and left.power.end == right.start else None
        is_exponential = left.head.kind == "NUMBER" or left.head.text == "e"
        if power and power.head.kind == "NUMBER" and (power.negated or is_exponential):
            base, exponent = self.shown(left.head), "-" * power.negated + self.shown(power)
            raise self.source.ambiguous(right.start, f"{base}^({exponent}*{other})", f"{one}*{other}")

    def item(self, row: Row) -> Term:
        """Take the next value off the row: one factor, or an operator with all that it reaches."""
        factor = row.popleft()
        self.tally.depth += 1
        try:
            with self.at(factor.start):
                if self.tally.depth > DEEPEST_NESTING + 1:
                    raise self.source.too_deep(factor.start)
                self.count()
                factor = self._unbraced(factor)
                read = matrices.reading(self, factor, row)
                value = read(self, factor, row) if read else self._of_calculus(factor, row)
                value = value or self._reading(factor)(self, factor, row)
                return self.checked(call("neg", value) if factor.negated else value, factor.start)
        finally:
            self.tally.depth -= 1

    def _unbraced(self, factor: Factor) -> Factor:
        """`{v}_k` is `v_k`. Braces round one name change nothing, but a script needs them."""
        for sign, script in factor.suffixes if self.source.is_latex else ():
            if script and script.kind == "GROUP" and self.source.text[script.start] != "\\":
                raise self.source.error(script.start, f"In LaTeX, write {sign.text}{{...}} with braces.")
        head = factor.head
        is_named = head.kind == "BRACES" and head.inner and head.inner[0].kind in _NAMED
        inner = lone(self.side(head.inner, head.end - 1)) if is_named and len(head.inner) <= 5 else None
        if inner is None or (inner.script("SUP") and factor.script("SUP")):
            return factor
        named = replace(inner.head, start=head.start, end=head.end if inner.is_bare else inner.head.end)
        return replace(factor, head=named, suffixes=inner.suffixes + factor.suffixes)

    def _of_calculus(self, factor: Factor, row: Row) -> Term | None:
        """What is beyond the calculus may still be kept as an unknown."""
        if (read := operators.reading(self, factor, row)) is None:
            return None
        whole = list(row)
        try:
            return read(self, factor, row)
        except ParseError:
            if not self.allows_opaque:
                raise
        row.clear()
        row.extend(whole)
        return None

    def _reading(self, factor: Factor) -> Callable[[Any, Factor, Row], Term]:
        if opaque.is_foreign(self, factor):
            return opaque.read
        readings = {"NAME": variables.read, "FUNCTION": calls.read, "BIG": ranges.read}
        return readings.get(factor.head.kind, ExpressionReader._plain_factor)

    def _plain_factor(self, factor: Factor, row: Row) -> Term:
        head = factor.head
        is_raised = head.kind == "BRACES" and not factor.is_bare
        if is_raised and lone(self.side(head.inner, head.end)) is None:
            raise self._invisible(head)
        if head.is_bracket("‖‖"):  # Only a squared Euclidean norm gets here.
            return call("sqnorm", self.expression(head.inner, head.end - 1))
        return self.finish(self.value(head), factor, row)

    def finish(self, value: Term, factor: Factor, row: Row, suffixes: Any = None) -> Term:
        """Apply the factor's exponents and factorials, or only those in `suffixes`."""
        previous = ""
        for sign, script in factor.suffixes if suffixes is None else suffixes:
            if sign.kind == previous:
                raise self.source.error(sign.start, f"A second {sign.text} needs brackets round the first.")
            previous = sign.kind
            if sign.kind == "BANG":
                value = call("factorial", value)
            elif script and [t.text for t in script.contents] == ["+"] and factor.head.inner:
                value = call("max", value, 0)
            elif script and sign.kind == "SUP" and (script.kind, script.text) == ("CONSTANT", TRANSPOSE):
                value = call(TRANSPOSE, value)
            elif script and sign.kind == "SUP":
                value = call("pow", value, self.value(script))
            else:
                raise self.source.error(sign.start, f"Only a name can take this {sign.text}.", Foreign)
        if factor.power:
            row.appendleft(factor.power)
            value = call("pow", value, self.item(row))
        return value

    def value(self, token: Token) -> Term:
        """The value of one token: a number, a name, a bracket, a fraction or a root."""
        with self.at(token.start):
            if token.kind in ("NUMBER", "DIGIT"):
                return self._number(token)
            if token.kind == "CONSTANT":
                return call(token.text)
            if token.text == r"\bmod" and token.kind == "FRAC":
                return call("mod", *map(self._operand_of_mod, token.inner))
            if token.kind == "FRAC":
                above, below = map(self.value, token.inner)
                return call("binomial", above, below) if token.text == "binom" else quotient(above, below)
            if token.kind == "SQRT":
                arguments = [self.value(part) for part in reversed(token.inner)]
                return FUNCTIONS["root" if len(arguments) == 2 else "sqrt"].term(*arguments)
            if token.kind in ("GROUP", "SQUARE", "BRACES", "INDEX"):
                return self._bracket(token)
            return self.expression([token], token.end)

    def _operand_of_mod(self, half: Token) -> Term:
        """`a + b \\bmod n` has two readings, and `a = b \\bmod n` may be a congruence."""
        if any(token.kind == "REL" for token in half.inner) or not lone(self.side(half.inner, half.end)):
            reason = r"Put brackets round a remainder and round its operands, as in ((a+b) \bmod n)."
            raise self.source.error(half.start, reason, Foreign)
        return self.value(half)

    def _number(self, token: Token) -> Term:
        after = self.source.text[token.end : token.end + 3]
        if self.source.is_latex and len(after) > 1 and after[0] == "e":
            is_round = token.text == "1" or "." in token.text
            if after[1].isdigit() or (is_round and after[1] in "+-" and after[2:].isdigit()):
                raise self.source.error(token.end, r"In LaTeX, e is Euler's number. Write \cdot 10^{...}.")
        return inert(guarded.number(token.text))

    def _bracket(self, token: Token) -> Term:
        if token.text == "cases":
            return statements.cases(self, token)
        try:
            if token.text not in ("()", "[]", "{}", *_BRACKETS):
                reason = f"Cannot interpret {self.shown(token)} as a number."
                raise self.source.error(token.start, reason, Foreign)
            value = self.expression(token.inner, token.end - 1)
        except Foreign:
            if not self.allows_opaque:
                raise
            return opaque.atom(self, [token])
        return call(_BRACKETS[token.text], value) if token.text in _BRACKETS else value
