"""Sums of products of matrices that do not commute.

A word is a product of letters, and a letter is a definite matrix or the inverse of some matrix. Every matrix
given here has no transpose in it, and is known to be defined.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce

from symbounds.statements.matrices.sizes import exponent_of, is_matrix, size_of
from symbounds.statements.terms import Term, Uninterpreted, call, joined, number, place

Word = tuple[Term, ...]
Polynomial = dict[Word, Term]  # each word's coefficient

ONE = number(1)
_MOST_WORDS = 256


class Intractable(Exception):
    """The rules do not apply, for the reason given."""


def is_inverse(letter: Term) -> bool:
    return letter.op == "pow"


def is_plain(letter: Term) -> bool:
    """Whether it is a named matrix or the inverse of one, and so is positive definite."""
    return (letter.args[0] if is_inverse(letter) else letter).op == "definite"


def _inverse(matrix: Term) -> Term:
    return call("pow", matrix, -1)


def transposed(matrix: Term) -> Term:
    if not is_matrix(matrix) or matrix.op in ("definite", "identity"):
        return matrix
    parts = [transposed(part) for part in matrix.args]
    if matrix.op == "mul":
        parts = [x for x in parts if not is_matrix(x)] + [x for x in parts[::-1] if is_matrix(x)]
    return matrix.with_parts(parts)


def _backwards(word: Word) -> Word:
    return tuple(map(transposed, word[::-1]))


def _cancelled(word: Word) -> Word:
    kept: list[Term] = []
    for letter in word:
        if kept and (kept[-1] == _inverse(letter) or letter == _inverse(kept[-1])):
            kept.pop()
        else:
            kept.append(letter)
    return tuple(kept)


def times(*factors: Term) -> Term:
    return joined("mul", [x for x in factors if x != ONE] or [ONE])


class Words:
    """`shows` says whether an event about numbers is known to hold."""

    def __init__(self, shows: Callable[[Term], bool]) -> None:
        self._shows = shows

    def expanded(self, matrix: Term) -> Polynomial:
        if not is_matrix(matrix):
            return {(): matrix}
        if matrix.op in ("definite", "identity"):
            return {(matrix,) * (matrix.op == "definite"): ONE}
        if matrix.op == "pow":
            base, power = self.expanded(matrix.args[0]), exponent_of(matrix)
            return self._product([base if power >= 0 else self._inverted(base, size_of(matrix))] * abs(power))
        parts = [self.expanded(part) for part in matrix.args]
        if matrix.op == "add":
            return self._collected(term for part in parts for term in part.items())
        return self._product([{(): number(-1)}, *parts] if matrix.op == "neg" else parts)

    def matrix(self, terms: Polynomial, size: Term) -> Term:
        unit = call("identity", size)
        addends = [times(scale, *(word or [unit])) for word, scale in terms.items()]
        return joined("add", addends or [call("mul", 0, unit)])

    def _collected(self, terms: Iterable[tuple[Word, Term]]) -> Polynomial:
        alike: dict[Word, list[Term]] = {}
        for word, scale in terms:
            alike.setdefault(_cancelled(word), []).append(scale)
        if len(alike) > _MOST_WORDS:
            raise Intractable(f"it has over {_MOST_WORDS} products of matrices, the limit")
        sums = {word: joined("add", scales) for word, scales in alike.items()}
        return {
            word: x for word, x in sums.items() if not (alike[word][1:] and self._shows(call("==", x, 0)))
        }

    def _product(self, factors: list[Polynomial]) -> Polynomial:
        def both(left: Polynomial, right: Polynomial) -> Polynomial:
            return self._collected((u + v, times(a, b)) for u, a in left.items() for v, b in right.items())

        unit: Polynomial = {(): ONE}
        return reduce(both, factors, unit)

    def _inverted(self, terms: Polynomial, size: Term) -> Polynomial:
        if len(terms) == 1:
            ((word, scale),) = terms.items()
            letters: list[Polynomial] = [
                self.expanded(x.args[0]) if is_inverse(x) else {(_inverse(x),): ONE} for x in word[::-1]
            ]
            return self._product([{(): _reciprocal(scale)}, *letters])
        factor, scaled = self.normalised(terms)
        return {(_inverse(self.matrix(scaled, size)),): _reciprocal(factor or ONE)}

    def normalised(self, terms: Polynomial) -> tuple[Term | None, Polynomial]:
        """The first coefficient that is known to be positive, if any is, and the terms over it."""
        for first in self._in_order(terms):
            if self._shows(call(">", scale := terms[first], 0)):
                below = _reciprocal(scale)
                return scale, {word: ONE if word == first else times(x, below) for word, x in terms.items()}
        return None, terms

    def turned(self, word: Word) -> Word:
        """The plainest word with the same trace, from turning it and transposing it."""
        turns = [_cancelled(x[at:] + x[:at]) for x in (word, _backwards(word)) for at in range(len(x))]
        best = min(turns, key=self._rank, default=word)
        return best if len(best) == len(word) else self.turned(best)

    def upright(self, terms: Polynomial) -> Polynomial:
        """The plainer of a matrix and its transpose."""
        other = self._collected((_backwards(word), x) for word, x in terms.items())
        return min(terms, other, key=lambda one: sorted(map(self._rank, one)))

    def common_factor(self, terms: Polynomial) -> tuple[Term, Polynomial] | None:
        """A letter that begins every word or ends every word, and the rest."""
        for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
            if all(terms) and len(letters := {word[end] for word in terms}) == 1:
                return letters.pop(), {word[rest]: x for word, x in terms.items()}
        return None

    def cleared(self, terms: Polynomial) -> tuple[Term, Polynomial] | None:
        """A matrix X whose inverse stands only at one end of the words, and the terms times X at that end.

        Beside the identity alone a word may be turned first, as `det(I + PQ) = det(I + QP)`.
        """
        products = [word for word in terms if word]
        for letter in dict.fromkeys(x for word in products for x in word if is_inverse(x)):
            if len(products) == 1 and products[0].count(letter) == 1:
                at = products[0].index(letter)
                terms = {word[at:] + word[:at]: x for word, x in terms.items()}
                products = [word for word in terms if word]
            for way in (1, -1):
                if not any(letter in word[::way][1:] for word in products):
                    factor = self.expanded(letter.args[0])
                    parts = (
                        {word[::way][1:][::way]: x}
                        if letter in word
                        else self._product([factor, {word: x}][::way])
                        for word, x in terms.items()
                    )
                    return letter.args[0], self._collected(term for part in parts for term in part.items())
        return None

    def unknown(self, op: str, terms: Polynomial, size: Term) -> Uninterpreted:
        """A function of the coefficients. Two are the same function only if they have the same words."""
        scales: list[Term] = []
        form = call(op, self._form(terms, size, scales))
        return Uninterpreted((repr(form),), tuple(scales), shown=form)

    def _rank(self, word: Word) -> tuple[int, str]:
        scales: list[Term] = []
        return len(word), repr([self._letter(letter, scales) for letter in word])

    def _in_order(self, terms: Polynomial) -> list[Word]:
        return sorted(terms, key=self._rank)

    def _form(self, terms: Polynomial, size: Term, scales: list[Term]) -> Term:
        """The matrix with a place for each coefficient but a leading 1. The coefficients join `scales`."""
        addends: list[Term] = []
        for word in self._in_order(terms):
            scale: Term = ONE
            if addends or terms[word] != ONE:
                scale = place(len(scales))
                scales.append(terms[word])
            addends.append(self.matrix({tuple(self._letter(x, scales) for x in word): scale}, size))
        return joined("add", addends) if addends else self.matrix({}, size)

    def _letter(self, letter: Term, scales: list[Term]) -> Term:
        if is_plain(letter):
            return letter
        return _inverse(self._form(self.expanded(letter.args[0]), size_of(letter), scales))


def _reciprocal(scale: Term) -> Term:
    return ONE if scale == ONE else call("reciprocal", scale)
