"""The Donsker-Varadhan rule: a claim about every learning problem follows from one about a single sample.

The quantities are `gen`; `information(*indices)` and `hidden_information(*indices)` of a sample, which may be
`oo`; `inverse_plus(u, user)` and `inverse_minus(u, user)`, the inverse duals of any envelopes of the loss's
two tails; and the binder `average`, over the active samples of a round.

gen is the average of the samples' gaps, and `-inverse_plus(u) <= gap <= inverse_minus(u)` for any `u` that is
at least the sample's information. If each side of a relation is an average, it is enough that the relation
holds for one sample, and for all numbers that meet those two bounds.

`dataset_information(N)` is that of all the `N` samples that gen averages over. They are independent, so their
informations add up to at most it. Hence gen itself meets the two bounds, for an envelope that all the samples
share and any `u` that is at least `dataset_information(N) / N`. A claim that mentions it is not split.
"""

from __future__ import annotations

from dataclasses import replace

from symbounds.prover.kernel.rules.basic import require
from symbounds.statements.statement import Statement
from symbounds.statements.terms import (
    Binder,
    Number,
    Term,
    Variable,
    call,
    has,
    number,
    rewritten,
    substitute,
    upward,
    walk,
)

INFORMATIONS = ("information", "hidden_information")
INVERSES = {"inverse_plus": 1, "inverse_minus": -1}
DATASET = "dataset_information"
_UNBOUNDED = (*INFORMATIONS, DATASET, *INVERSES)
QUANTITIES = ("gen", "average", *_UNBOUNDED)
GAP = Variable("gap", tag="sample")


def donsker_varadhan(statement: Statement, bounded: tuple[Term, ...]) -> Statement:
    """`bounded` lists the inverse duals, as `Sample.relations` has them, whose bound on the gap is used."""
    sample = Sample(statement)
    assumptions, claim = [*statement.assumptions, *sample.ranges], []
    relations = [sample.plain(relation) for relation in sample.relations]
    for inverse, value in sample.inverses.items():
        least = sample.plain(sample.information) if inverse in bounded else number(0)
        claim.append(call(">=", sample.plain(inverse.args[0]), least))
        signed = GAP if INVERSES[inverse.op] < 0 else call("neg", GAP)
        assumptions += [call("<=", signed, value)] * (inverse in bounded)
    return Statement((*claim, *relations), tuple(assumptions))


class Sample:
    """Any one sample: its indices, and the relations whose averages are the claim."""

    def __init__(self, statement: Statement) -> None:
        require(statement.samples is not None, "not a claim about learning problems")
        require(not has(statement.assumptions, *QUANTITIES), "an assumption on the quantities")
        wholes = {x for x, _ in walk(*statement.claim) if x.op == DATASET}
        require(len(wholes) <= 1, "the informations of two datasets")
        self.whole = next(iter(wholes), None)
        self._sizes = statement.samples or () if self.whole is None else ()
        self._federated, self._summed = len(self._sizes) == 3, self._sizes[-2:]
        self._own: dict[Variable, Term] = {
            x: replace(x, flags=("integer",), tag="sample") for x, _ in self._summed
        }
        self.ranges = [
            call(op, self._own[x], end)
            for x, size in self._summed
            for op, end in ((">=", number(1)), ("<=", substitute(size, self._own)))
        ]
        self.information = call("information", *(self._own.get(x, x) for x, _ in self._sizes))
        if self.whole is not None:
            self.information = call("mul", self.whole, call("reciprocal", self.whole.args[0]))
        self.inverses: dict[Term, Term] = {}
        self.relations = [half for relation in statement.claim for half in self._relations(relation)]

    def _relations(self, relation: Term) -> list[Term]:
        require(relation.op in ("==", "<", "<=", ">", ">="), "an average does not keep this relation")
        relation = upward(relation)
        op, (lesser, greater) = relation.op, relation.args
        sides = (
            [lesser.args[0], call("neg", lesser.args[0])] if lesser.op == "abs" and op != "==" else [lesser]
        )
        found = [call(op, self._averaged(side), self._averaged(greater)) for side in sides]
        for half in found:
            # It is proved for all finite values, and so holds in the limit, unless that closes a strict gap.
            unbounded = [side for side in half.args if has([side], *_UNBOUNDED)]
            require(all(_has_a_limit(side, op == "<") for side in unbounded), "it may fail at oo")
            require(
                op != "<" or not unbounded or not (unbounded[1:] or has([half], "oo")), "it may fail at oo"
            )
        return found

    def _averaged(self, side: Term) -> Term:
        """The term whose average over the samples is `side`."""
        if not self._sizes or not has([side], *QUANTITIES) or side.op == "gen":
            return side
        if side.op in ("add", "neg") or (
            side.op == "mul" and sum(has([x], *QUANTITIES) for x in side.args) == 1
        ):
            return side.with_parts([self._averaged(part) for part in side.args])
        if isinstance(side, Binder) and side.op == "average" and self._federated:
            require(side.variables == tuple(self._own), "not this problem's average")
            term = substitute(side.body, self._own)
        else:
            require(not self._federated, "not an average")
            count: Term = number(1)
            for x, size in reversed(self._summed):
                count = Binder("sum", (x,), count, (number(1), size))
            term = call("mul", count, self._summand(side, self._summed))
        require(not has([term], "gen"), "gen inside an average")
        return term

    def _summand(self, total: Term, ranges: tuple[tuple[Variable, Term], ...]) -> Term:
        """The term of nested sums over all the samples. A factor may stand outside the inner one."""
        if not ranges:
            return total
        if total.op in ("mul", "neg") and sum(has([x], *QUANTITIES) for x in total.args) == 1:
            return total.with_parts(
                [self._summand(x, ranges) if has([x], *QUANTITIES) else x for x in total.args]
            )
        (x, size), own = ranges[0], self._own
        require(total.op == "sum" and total.parts[1:] == (number(1), substitute(size, own)), "not an average")
        assert isinstance(total, Binder)
        return self._summand(substitute(total.body, {total.variables[0]: own[x]}), ranges[1:])

    def plain(self, term: Term) -> Term:
        """With a variable for each of this sample's quantities. Any other sample's is refused."""
        return rewritten(term, self._variable)

    def _variable(self, term: Term) -> Term | None:
        if term.op == "gen":
            return GAP
        if term.op == DATASET:
            return Variable(term.op, ("nonnegative",), tag="sample")
        if term.op in INFORMATIONS:
            require(self.whole is None, "one sample's information beside the dataset's")
            require(term.args == self.information.args, "the information of another sample")
            return Variable(term.op, ("nonnegative",), tag="sample")
        if term.op in INVERSES:
            user = self.information.args[-2:-1] if self.whole is None else ()
            require(term.args[1:] == user, "the envelope of another user")
            self.plain(term.args[0])
            return self.inverses.setdefault(
                term, Variable(f"inverse{len(self.inverses)}", ("nonnegative",), tag="sample")
            )
        require(not isinstance(term, Binder) or not has([term], *QUANTITIES), "not an average")
        return None


def _has_a_limit(term: Term, growing: bool) -> bool:
    """Whether it is continuous up to an infinite information or inverse dual; or also stays away from 0."""
    if term.op in _UNBOUNDED or not has([term], *_UNBOUNDED):
        return term.op not in INVERSES or _has_a_limit(term.args[0], False)
    is_power = term.op == "pow" and isinstance(term.args[1], Number) and term.args[1].value > 0
    allowed = ("add", "mul", "neg", "sqrt") + (
        () if growing else ("max", "min", "abs", "log", "exp", "reciprocal")
    )
    return (is_power or term.op in allowed) and all(_has_a_limit(part, growing) for part in term.args)
