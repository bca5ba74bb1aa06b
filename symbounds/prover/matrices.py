"""From a statement about positive definite matrices to a verdict, by way of statements about numbers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache

import sympy as sp

from symbounds.convert.build import build, in_order
from symbounds.errors import DomainError, Impossible
from symbounds.prover.decide import ON_TRUST, impossible
from symbounds.prover.hints import NumberJudge
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.refute.positive import at_positive_values
from symbounds.prover.refute.refuter import EFFORTS, Refuter, Witness
from symbounds.prover.refute.repairs import Events, Judge, hinted
from symbounds.prover.refute.report import refuted
from symbounds.prover.refute.spot_check import spot_check
from symbounds.prover.refute.witness import exact_term, failing, meaning, name_of
from symbounds.prover.search.budget import QUICK_WORK, Budget, Exhausted
from symbounds.prover.search.deepening import DEEPEST, is_proved
from symbounds.prover.wording import sentence
from symbounds.results import Point, Step, Verdict
from symbounds.statements.matrices.entries import LARGEST_SIZE, Rows, written_out
from symbounds.statements.matrices.sizes import matrices_in, size_of
from symbounds.statements.matrices.spectra import Diagonal, Spectra
from symbounds.statements.matrices.words import Intractable
from symbounds.statements.reals import Unsettled
from symbounds.statements.statement import Statement
from symbounds.statements.terms import External, Number, Term, Uninterpreted, call, free_in, has, number, walk
from symbounds.statements.text import show

# The verdicts on a statement about numbers.
Numbers = Callable[[Statement], Iterator[Verdict]]

_SEVERAL = (
    "No diagonal counterexample was found. For several matrices in one trace or determinant, only "
    "linearity and the rules for products and inverses are known, and they give no proof."
)
_LARGEST_SPOT_CHECKED = 3
_FIRST_TURN = 600  # the work for counterexamples before any proof is sought


def spectra_of(statement: Statement) -> Spectra:
    @cache
    def proves(side: Statement) -> bool:
        return is_proved(side, Budget(QUICK_WORK), DEEPEST)

    return Spectra(statement, proves)


def is_quickly_proved(statement: Statement, budget: Budget) -> bool:
    with suppress(Intractable, Rejected):
        return is_proved(spectra_of(statement).reduced(), budget, DEEPEST)
    return False


def verdicts(statement: Statement, budget: Budget, hints: bool, numbers: Numbers) -> Iterator[Verdict]:
    """Better and better verdicts, as from `decide.verdicts`."""
    with suppress(Exhausted):
        spectra, search = spectra_of(statement), _Search(statement, budget)
        found = search.find(2 if spectra.has_several else 1, _FIRST_TURN)
        for verdict in () if found else _proofs(statement, spectra, numbers):
            yield verdict
            if verdict.status == "proved":
                return
        if found := found or search.find(EFFORTS):
            witness, verdict = found
            yield verdict
            if hints:
                better = search.checked(at_positive_values(search.plain, witness))
                yield (verdict := verdict if better is None else better)
                yield from hinted(verdict, _MatrixJudge(statement, search.plain, witness))


def _proofs(statement: Statement, spectra: Spectra, numbers: Numbers) -> Iterator[Verdict]:
    """A point at which the reduced statement fails need not come from any matrices, so it refutes nothing."""

    def undecided(reason: str) -> Verdict:
        return Verdict("undecided", reason=reason, statement=statement)

    try:
        reduced = spectra.reduced()
    except Intractable as why:
        yield undecided(f"No counterexample was found, and no proof is sought, as {why}.")
        return
    said = [x for x in reduced.assumptions if x not in spectra.facts]
    try:
        for verdict in numbers(reduced):
            added = [x for x in (verdict.statement or reduced).assumptions if x not in reduced.assumptions]
            if verdict.status != "proved" or not free_in(*added) <= set(statement.names):
                reason = (
                    verdict.reason
                    if verdict.status == "undecided"
                    else "No proof or counterexample was found."
                )
                if spectra.has_several and reason.startswith("No proof"):
                    reason = _SEVERAL
                named = ((m, x.name) for m, x in spectra.eigenvalues.items() if f"{x.name}[" in reason)
                yield undecided(
                    reason + "".join(f" The {x}[j] are the eigenvalues of {show(m)}." for m, x in named)
                )
                if verdict.status != "undecided":
                    return
                continue
            posed = statement.assuming(*added)
            _spot_check(posed)
            # The facts hold of all matrices, so they ask for no trust.
            is_checked = not has(said, "apply", "sqnorm", "forall", Uninterpreted, External)
            reason = verdict.reason.partition(ON_TRUST)[0] if is_checked else verdict.reason
            steps = (*_opening(statement, spectra, reduced), *verdict.steps, *_closing(statement))
            yield replace(verdict, steps=steps, reason=reason, statement=posed)
    except Impossible:
        raise impossible(statement) from None
    except DomainError:
        raise DomainError(
            "The claim is defined at no positive definite matrix under these assumptions."
        ) from None


def _opening(statement: Statement, spectra: Spectra, reduced: Statement) -> Iterator[Step]:
    for matrix, sequence in spectra.eigenvalues.items():
        if sequence in free_in(*reduced.claim, *reduced.assumptions):
            entry, size = in_order(spectra.entry(matrix)), build(size_of(matrix))
            words = (
                ", for j from 1 to ",
                size,
                ", be the eigenvalues of ",
                build(matrix),
                ". All are positive.",
            )
            yield sentence(None, "Let ", entry, *words)
    parts = walk(*statement.claim, *statement.assumptions)
    for term in dict.fromkeys(
        x for x, bound in parts if x.op in ("trace", "det") and x.free.isdisjoint(bound)
    ):
        value = spectra.number(term)
        if not isinstance(value, Uninterpreted):
            if len(matrices_in(term)) > 1:
                because = (
                    "as the trace is linear and cyclic" if term.op == "trace" else "as determinants multiply"
                )
            else:
                because = f"the {'sum' if term.op == 'trace' else 'product'} of its eigenvalues"
            yield Step(in_order(call("==", term, value)), because)
    for fact in dict.fromkeys(spectra.facts):
        yield Step(in_order(getattr(fact, "body", fact)), "true of the eigenvalues of any such matrix")


def _closing(statement: Statement) -> Iterator[Step]:
    return (Step(in_order(relation), "the same, in matrices") for relation in statement.claim)


def _sizes(statement: Statement) -> list[Term]:
    parts = walk(*statement.claim, *statement.assumptions)
    return sorted({size_of(x) for x, _ in parts if x.op in ("definite", "identity")})


def _spot_check(statement: Statement) -> None:
    """At matrices that are not diagonal, and do not commute."""
    sizes = {x: int(x.value) if isinstance(x, Number) else 2 for x in _sizes(statement)}
    if max(sizes.values(), default=0) <= _LARGEST_SPOT_CHECKED:
        named = enumerate(matrices_in(*statement.claim, *statement.assumptions))
        matrices = {matrix: _sample(place, sizes[size_of(matrix)]) for place, matrix in named}
        with suppress(Rejected):
            spot_check(written_out(statement, matrices, sizes))


def _sample(seed: int, size: int) -> Rows:
    """A positive diagonal matrix plus `v v^T`."""
    v = [Fraction((-1) ** (seed * i) * (1 + i + seed * i), 2) for i in range(size)]
    return [{j: number(v[i] * v[j] + Fraction(i == j, 2 + seed)) for j in range(size)} for i in range(size)]


class _Search:
    """For a counterexample among the diagonal matrices."""

    def __init__(self, statement: Statement, budget: Budget) -> None:
        self.statement, self._diagonal = statement, Diagonal(statement)
        self._budget = Budget(budget.work / 4)
        self.plain, self._efforts = self._diagonal.reduced(), 0
        self._refuter: Refuter | None = None

    def find(self, efforts: int, work: float = math.inf) -> tuple[Witness, Verdict] | None:
        with suppress(Rejected, Exhausted):
            while self._efforts < efforts and not has(self.plain.claim, Uninterpreted):
                self._refuter = self._refuter or Refuter(self.plain, self._budget)
                witness, self._efforts = self._refuter.find(self._efforts, work), self._efforts + 1
                if witness and (verdict := self.checked(witness)) is not None:
                    return witness, verdict
        return None

    def checked(self, witness: Witness) -> Verdict | None:
        """The refutation, if the statement as it was made fails at these matrices."""
        sequences, at = self._diagonal.eigenvalues, meaning(witness.model)
        try:
            sizes = {size: at.whole(size) for size in _sizes(self.statement)}
        except Unsettled:
            return None
        if not all(1 <= size <= LARGEST_SIZE for size in sizes.values()):
            return None
        diagonals = {  # An entry that the counterexample has no use for is 1.
            matrix: [
                exact_term(witness.model.get(call("element", x, j + 1), number(1)))
                for j in range(sizes[size_of(matrix)])
            ]
            for matrix, x in sequences.items()
        }
        if not all(at.truth(call(">", x, 0)) for entries in diagonals.values() for x in entries):
            return None
        matrices = {matrix: [{j: x} for j, x in enumerate(entries)] for matrix, entries in diagonals.items()}
        written = written_out(self.statement, matrices, sizes)
        model = {key: x for key, x in witness.model.items() if name_of(key) not in sequences.values()}
        if (relation := failing(written, model, bool(self._refuter and self._refuter.lenient))) is None:
            return None
        verdict = refuted(written, Witness(model, relation))
        point = Point({build(m): sp.ImmutableMatrix(sp.diag(*map(build, x))) for m, x in diagonals.items()})
        point.update(verdict.counterexample or {})
        said = [f"{show(m)} = diag({', '.join(map(show, x))})" for m, x in diagonals.items()]
        said += [f"{x} = {value}" for x, value in (verdict.counterexample or {}).items()]
        failed = in_order(self.statement.claim[written.claim.index(relation)])
        return replace(
            verdict,
            counterexample=point,
            steps=tuple(replace(step, statement=failed) for step in verdict.steps),
            reason=f"It fails at {', '.join(said)}." if said else verdict.reason,
            statement=self.statement,
        )


class _MatrixJudge(Judge):
    def __init__(self, statement: Statement, plain: Statement, witness: Witness) -> None:
        super().__init__(statement, statement.claim[plain.claim.index(witness.relation)])
        self._numbers = NumberJudge(plain, witness)

    def seems_false(self, statement: Statement) -> bool:
        return self._numbers.seems_false(Diagonal(statement).reduced())

    def proves(self, statement: Statement) -> bool:
        return is_quickly_proved(statement, self.share())

    def has_room(self, added: Events) -> bool:
        return self._numbers.has_room(added)

    def conditions(self) -> Iterator[Events]:
        return (x for x in self._numbers.conditions() if free_in(*x) <= set(self.statement.names))

    def ratio(self) -> Term | None:
        found = self._numbers.ratio()
        return found if found is not None and found.free <= set(self.statement.names) else None
