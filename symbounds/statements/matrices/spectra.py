"""A statement about definite matrices as one about their eigenvalues.

A symmetric matrix is diagonal in some basis, and so is each rational function of it. So a trace or a
determinant that has one matrix in it is a sum or a product over that matrix's eigenvalues, and is defined
where that is.

With several matrices in it, `Diagonal` takes them all to be diagonal, which is good for counterexamples
alone. `Spectra` assumes nothing of the kind. It uses linearity, that a trace is unchanged by turning or
transposing a product, and that determinants multiply. What is left is an unknown function of its
coefficients.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from symbounds.statements.calculus import range_of, total
from symbounds.statements.domain import needs
from symbounds.statements.matrices.sizes import (
    exponent_of,
    is_matrix,
    matrices_in,
    name_of,
    named_in,
    size_of,
)
from symbounds.statements.matrices.words import (
    ONE,
    Intractable,
    Polynomial,
    Word,
    Words,
    is_inverse,
    is_plain,
    times,
    transposed,
)
from symbounds.statements.statement import Statement
from symbounds.statements.terms import (
    Binder,
    Term,
    Uninterpreted,
    Variable,
    call,
    conjuncts,
    joined,
    number,
    quotient,
    walk,
)
from symbounds.statements.text import show

_INDEX = Variable("j", tag="bound eigenvalue")
_MOST_CLEARED = 6  # inverses, from one determinant


def _each(size: Term, event: Term) -> Binder:
    guards = call("integer", _INDEX), call("<=", 1, _INDEX), call("<=", _INDEX, size)
    return Binder("forall", (_INDEX,), event, guards=guards)


def _over(op: str, size: Term, body: Term) -> Term:
    if _INDEX not in body.free:
        return call("mul", size, body) if op == "sum" else call("pow", body, size)
    return Binder(op, (_INDEX,), body, (number(1), size))


class Diagonal:
    """The statement for diagonal matrices. `eigenvalues` has the sequence on the diagonal of each."""

    def __init__(self, statement: Statement) -> None:
        self.statement, self.eigenvalues = statement, dict[Term, Variable]()
        taken = {x.name for x in statement.names}
        matrices = matrices_in(*statement.claim, *statement.assumptions)
        for matrix in matrices:
            name = f"lambda_{name_of(matrix)}" if matrices[1:] else "lambda"
            while name in taken:
                name += "'"
            taken.add(name)
            self.eigenvalues[matrix] = Variable(name, ("positive",), "sequence")

    def reduced(self) -> Statement:
        assumed = (x for x in self.statement.assumptions if x.op != "is definite")
        return Statement(tuple(map(self.number, self.statement.claim)), conjuncts(*map(self.number, assumed)))

    def number(self, term: Term) -> Term:
        """A number or an event, with no matrix left in it."""
        if not term.has_matrices:
            return term
        if isinstance(term, Uninterpreted):  # Its text names the matrices.
            return replace(term, args=tuple(self.number(x) for x in term.args if not is_matrix(x)))
        if term.op == "==" and is_matrix(term.args[0]):
            equation = call("==", *map(self.entry, term.args))
            return _each(size_of(term), equation) if _INDEX in equation.free else equation
        if term.op in ("trace", "det", "top"):
            return self.measure(term)
        return term.with_parts([self.number(part) for part in term.parts])

    def measure(self, term: Term) -> Term:
        if term.op == "top":
            return Uninterpreted((show(term),))
        return _over("sum" if term.op == "trace" else "product", size_of(term), self.entry(term.args[0]))

    def entry(self, matrix: Term) -> Term:
        """What it has at one place of the diagonal."""
        if not is_matrix(matrix):
            return self.number(matrix)
        if matrix.op == "definite":
            return call("element", self.eigenvalues[matrix], _INDEX)
        if matrix.op == "identity":
            return ONE
        if matrix.op == "transpose":
            return self.entry(matrix.args[0])
        if matrix.op == "pow":
            return call("pow", self.entry(matrix.args[0]), exponent_of(matrix))
        entries = [self.entry(part) for part in matrix.args]
        return times(*entries) if matrix.op == "mul" else matrix.with_parts(entries)


class Spectra(Diagonal):
    """A statement about numbers that implies the given one. `proves` must accept only what is true.

    `facts` are true of all matrices, and are added to the assumptions. Raises `Intractable`.
    """

    def __init__(self, statement: Statement, proves: Callable[[Statement], bool]) -> None:
        super().__init__(statement)
        self.facts: list[Term] = []
        self._proves, self._known = proves, tuple(x for x in statement.assumptions if not x.has_matrices)
        self._words, self._depth, self._logarithms = Words(self._shows), 0, dict[Term, Term]()

    @property
    def has_several(self) -> bool:
        """Whether some trace or determinant has several matrices in it."""
        parts = walk(*self.statement.claim, *self.statement.assumptions)
        return any(len(named_in(x)) > 1 for x, _ in parts if is_matrix(x))

    def reduced(self) -> Statement:
        return super().reduced().assuming(*self.facts)

    def _bound(self, matrix: Term, by: Term) -> None:
        self.facts.append(_each(size_of(matrix), call("<=", self.entry(matrix), by)))

    def _shows(self, event: Term, *given: Term) -> bool:
        return self._proves(Statement((event,), conjuncts(*self._known, *given)))

    def number(self, term: Term) -> Term:
        if isinstance(term, Binder) and term.has_matrices:
            return self._under(term)
        found = super().number(term)
        is_logarithm = term.has_matrices and term.op == found.op == "log" and len(found.args) == 1
        return (self._logarithm(found.args[0]) if is_logarithm else None) or found

    def _under(self, binder: Binder) -> Term:
        """Its variables are made new, so that neither their flags nor an assumption can speak of them."""
        known, self._depth = self._known, self._depth + 1
        tag = f"bound matrices {self._depth}"
        binder = binder.renamed(
            [Variable(x.name, tag=f"{tag} {at}") for at, x in enumerate(binder.variables)]
        )
        binder = binder.with_parts([binder.body, *map(self.number, binder.parts[1:])])  # type: ignore[assignment]
        self._known = (*known, *range_of(binder))
        body = self.number(binder.body)
        self._known, self._depth = known, self._depth - 1
        return replace(binder, body=body)

    def _positive(self, logarithm: Term) -> Term:
        self._logarithms[found := call("exp", logarithm)] = logarithm
        return found

    def _logarithm(self, term: Term) -> Term | None:
        """Of a product or a quotient of determinants that are known to be positive."""
        if term.op not in ("mul", "reciprocal"):
            return self._logarithms.get(term)
        parts = [x for x in map(self._logarithm, term.args) if x is not None]
        return call("add" if term.op == "mul" else "neg", *parts) if len(parts) == len(term.args) else None

    def measure(self, term: Term) -> Term:
        matrix = self._plain(term.args[0])
        if len(named_in(matrix)) > 1 or term.op == "top":
            self._require_defined(matrix)
        return {"trace": self._trace, "det": self._det, "top": self._top}[term.op](matrix)

    def _plain(self, matrix: Term) -> Term:
        """With no transpose, and no matrix within a coefficient."""
        if not is_matrix(matrix):
            return self.number(matrix)
        if matrix.op in ("definite", "identity"):
            return matrix
        parts = [self._plain(part) for part in matrix.args]
        return transposed(parts[0]) if matrix.op == "transpose" else matrix.with_parts(parts)

    def _require_defined(self, matrix: Term) -> None:
        """The rules for several matrices cancel, so they must not be given a term that may have no value."""
        for part in matrix.args if matrix.op not in ("definite", "identity") else ():
            if is_matrix(part):
                self._require_defined(part)
            elif needs(part) and not self._shows(call("==", part, part)):
                raise Intractable(f"{show(part)} is not known to be defined")
        if matrix.op == "pow" and exponent_of(matrix) < 0:
            det = self._det(matrix.args[0])
            if self._logarithm(det) is None and not self._shows(call("!=", det, 0)):
                raise Intractable(f"{show(matrix.args[0])} is not known to have an inverse")

    def _trace(self, matrix: Term) -> Term:
        size = size_of(matrix)
        if len(named_in(matrix)) < 2:
            return _over("sum", size, self.entry(matrix))
        terms = self._words.expanded(matrix).items()
        return total([call("mul", scale, self._trace_of(word, size)) for word, scale in terms])

    def _trace_of(self, word: Word, size: Term) -> Term:
        word = self._words.turned(word)
        product = self._words.matrix({word: ONE}, size)
        if len(named_in(product)) < 2:
            return self._trace(product)
        found = self._words.unknown("trace", {word: ONE}, size)
        return replace(found, nonnegative=len(word) == 2 and all(map(is_plain, word)))

    def _det(self, matrix: Term) -> Term:
        size = size_of(matrix)
        if len(named_in(matrix)) < 2:
            entry = self.entry(matrix)
            if self._shows(call(">", entry, 0), *_each(size, entry).guards):
                return self._positive(_over("sum", size, call("log", entry)))
            return _over("product", size, entry)
        if matrix.op == "mul":
            scale = joined("mul", [x for x in matrix.args if not is_matrix(x)] or [ONE])
            scaled = [self._det(call("mul", scale, call("identity", size)))] * (scale != ONE)
            return joined("mul", [*scaled, *map(self._det, filter(is_matrix, matrix.args))])
        if matrix.op == "pow" and (power := exponent_of(matrix)):
            product = joined("mul", [self._det(matrix.args[0])] * abs(power))
            return product if power > 0 else call("reciprocal", product)
        return self._det_of(self._words.expanded(matrix), size, _MOST_CLEARED)

    def _det_of(self, terms: Polynomial, size: Term, steps: int) -> Term:
        words, matrix = self._words, self._words.matrix(terms, size)
        if len(named_in(matrix)) < 2:
            return self._det(matrix)
        if found := words.common_factor(terms):
            return call("mul", self._det(found[0]), self._det_of(found[1], size, steps))
        if steps and (found := words.cleared(terms)):
            return quotient(self._det_of(found[1], size, steps - 1), self._det(found[0]))
        scale, scaled = words.normalised(words.upright(terms))
        factor = call("mul", size, call("log", scale or ONE))
        if scale and self._has_positive_spectrum(terms):
            return self._positive(call("add", factor, words.unknown("logdet", scaled, size)))
        return call("mul", call("exp", factor), words.unknown("det", scaled, size))

    def _has_positive_spectrum(self, terms: Polynomial) -> bool:
        """A sum of definite matrices has, and so has a product of two, with or without the identity added."""
        products = [word for word in terms if word]
        is_sum = all(len(set(word)) == 1 for word in products)
        return (
            all(is_plain(letter) for word in products for letter in word)
            and (is_sum or [len(word) for word in products] == [2])
            and all(self._shows(call(">=", scale, 0)) for scale in terms.values())
        )

    def _top(self, matrix: Term) -> Term:
        """A number that is at least each eigenvalue, and at most their sum if none is negative."""
        size, terms = size_of(matrix), self._words.expanded(matrix)
        if not named_in(matrix):
            return self.entry(matrix)
        if len(named_in(matrix)) > 1 and not _is_symmetric(list(terms)):
            raise Intractable(f"{show(matrix)} is not known to be symmetric")
        scale, terms = self._words.normalised(terms)
        top, matrix = self._words.unknown("top", terms, size), self._words.matrix(terms, size)
        if len(named_in(matrix)) == 1 and not self._depth:
            self._bound(matrix, top)
            self.facts.append(call("<=", self._trace(matrix), call("mul", size, top)))
            if self._shows(call(">=", self.entry(matrix), 0), *_each(size, top).guards):
                self.facts.append(call("<=", top, self._trace(matrix)))
        return top if scale in (None, ONE) else call("mul", scale or ONE, top)


def _is_symmetric(words: Sequence[Word]) -> bool:
    return all(
        word == word[::-1] and not any(is_inverse(x) and not is_plain(x) for x in word) for word in words
    )
