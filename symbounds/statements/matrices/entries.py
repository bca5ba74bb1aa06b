"""A statement at given matrices, written out entry by entry.

This checks each counterexample and spot-checks each proof, so it knows nothing of eigenvalues or of words.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

from symbounds.statements.calculus import total
from symbounds.statements.matrices.sizes import exponent_of, is_matrix, size_of
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Term, Uninterpreted, call, conjuncts, number, quotient

Rows = list[dict[int, Term]]  # An entry that is left out is 0.

LARGEST_SIZE = 24
_ZERO = number(0)


def written_out(statement: Statement, matrices: Mapping[Term, Rows], sizes: Mapping[Term, int]) -> Statement:
    """The matrices must be symmetric and positive definite. It assumes that each size has its value."""
    write = _Writer(matrices, sizes).number
    assumed = (write(x) for x in statement.assumptions if x.op != "is definite")
    fixed = (call("==", size, value) for size, value in sizes.items())
    return Statement(tuple(map(write, statement.claim)), conjuncts(*assumed, *fixed))


class _Writer:
    def __init__(self, matrices: Mapping[Term, Rows], sizes: Mapping[Term, int]) -> None:
        self._matrices, self._sizes = matrices, sizes

    def number(self, term: Term) -> Term:
        if not term.has_matrices:
            return term
        if isinstance(term, Uninterpreted):
            return replace(term, args=tuple(self.number(x) for x in term.args if not is_matrix(x)))
        if not any(map(is_matrix, term.parts)):
            return term.with_parts([self.number(part) for part in term.parts])
        rows, *others = map(self._rows, term.args)
        if term.op == "==":
            pairs = zip(rows, others[0], strict=True)
            return call(
                "and", *(call("==", a.get(j, _ZERO), b.get(j, _ZERO)) for a, b in pairs for j in a | b)
            )
        if term.op == "trace":
            return total([row.get(i, _ZERO) for i, row in enumerate(rows)])
        if term.op == "det":
            return _det(rows, list(range(len(rows)))) or _ZERO
        return Uninterpreted((repr(term),))

    def _rows(self, matrix: Term) -> Rows:
        count, op = self._sizes[size_of(matrix)], matrix.op

        def scalar(x: Term) -> Rows:
            return [{i: x} for i in range(count)]

        if op in ("definite", "identity"):
            return self._matrices[matrix] if op == "definite" else scalar(number(1))
        if op == "pow":
            base, power = self._rows(matrix.args[0]), exponent_of(matrix)
            unit = [{j: call("pow", x, 0) for j, x in row.items() if j == i} for i, row in enumerate(base)]
            return reduce(_product, [base if power > 0 else _inverse(base)] * abs(power)) if power else unit
        parts = [self._rows(x) if is_matrix(x) else scalar(self.number(x)) for x in matrix.args]
        if op == "transpose":
            return [{j: row[i] for j, row in enumerate(parts[0]) if i in row} for i in range(count)]
        if op == "add":
            return [_added([entry for part in parts for entry in part[i].items()]) for i in range(count)]
        return reduce(_product, parts + [scalar(number(-1))] * (op == "neg"))


def _added(entries: list[tuple[int, Term]]) -> dict[int, Term]:
    return {j: total([x for place, x in entries if place == j]) for j, _ in entries}


def _product(left: Rows, right: Rows) -> Rows:
    return [
        _added([(j, call("mul", a, b)) for k, a in row.items() for j, b in right[k].items()]) for row in left
    ]


def _det(rows: Rows, columns: list[int]) -> Term | None:
    """By cofactors. `None` if every product has an entry that is left out."""
    if not rows:
        return number(1)
    terms = []
    for place, j in enumerate(columns):
        if j in rows[0] and (minor := _det(rows[1:], columns[:place] + columns[place + 1 :])):
            terms.append(call("mul", (-1) ** place, rows[0][j], minor))
    return total(terms) if terms else None


def _inverse(rows: Rows) -> Rows:
    places = list(range(len(rows)))
    whole = _det(rows, places) or _ZERO
    minors = (
        (i, j, _det(rows[:j] + rows[j + 1 :], places[:i] + places[i + 1 :])) for i in places for j in places
    )
    found: Rows = [{} for _ in rows]
    for i, j, minor in minors:
        if minor:
            found[i][j] = quotient(call("mul", (-1) ** (i + j), minor), whole)
    return found
