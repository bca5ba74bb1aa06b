"""From a statement of the calculus to a verdict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from symbounds.convert.build import in_order
from symbounds.errors import Fault
from symbounds.prover import decide
from symbounds.prover.calculus import counterexample
from symbounds.prover.calculus.building import Found, Line, claiming
from symbounds.prover.calculus.facts import analysis
from symbounds.prover.calculus.hints import CalculusJudge
from symbounds.prover.calculus.models.batch import Batch
from symbounds.prover.calculus.models.cloud import Cloud, batches
from symbounds.prover.calculus.search import EFFORTS, Search
from symbounds.prover.calculus.site import Site
from symbounds.prover.calculus.witness import can_refute
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.rules import missing
from symbounds.prover.kernel.calculus.setting import is_finite, is_plain
from symbounds.prover.kernel.checker import Proof, accept, check
from symbounds.prover.refute.repairs import hinted
from symbounds.prover.search.budget import QUICK_WORK, Budget, Exhausted
from symbounds.prover.search.deepening import DEEPEST, is_proved
from symbounds.prover.vacuity import Contradiction, unmet
from symbounds.results import Step, Verdict
from symbounds.statements.calculus import ANALYSIS, DEPENDENCES, is_taken_finite, may_diverge
from symbounds.statements.statement import Statement
from symbounds.statements.terms import RELATIONS, Binder, Term, call, has, rewritten, walk
from symbounds.statements.text import claimed, show

_STEERING, _ROOM = 4, 1024  # the batches that steer the search, and the outcomes in all the models of one
_REFUTING = (0, 8, 24, 48, 100)  # the further batches before each effort at a proof
_SHORT_TURN, _LONG_TURN = 60, 1000  # the most work on those, where the claim seems true and where not


def verdicts(
    statement: Statement, budget: Budget, where_defined: bool, hints: bool, prune: bool = True
) -> Iterator[Verdict]:
    """Better and better verdicts, as from `decide.verdicts`."""
    attempt = _Attempt(statement, budget, prune)
    try:
        for verdict in attempt.run(where_defined, hints):
            yield verdict
            if hints and attempt.failing is not None:
                yield from hinted(verdict, CalculusJudge(statement, attempt.failing))
    except Exhausted:
        return
    except Rejected as limit:
        yield attempt.undecided(f"The prover cannot take this claim: {limit}.")


def proofs(statement: Statement, budget: Budget) -> Iterator[Verdict]:
    """For a claim about plain sums, whose counterexamples the rules for numbers find."""
    attempt = _Attempt(statement, budget, True)
    try:
        if not attempt.seems_false and (found := next(filter(None, attempt.proofs(statement)), None)):
            yield from decide.confirmed(attempt.accepted(statement, found), statement)
    except (Exhausted, Rejected):
        return


def _speaks_of_infinity(statement: Statement) -> bool:
    """Whether the claim asks if such a term is finite, or has one beside an assumption that one is not."""

    def has_one(event: Term) -> bool:
        return any(is_taken_finite(x) for x, _ in walk(event))

    denials = (
        x for x, _ in walk(*statement.assumptions) if x.op in RELATIONS and not is_finite(x) and "=" in x.op
    )
    is_denied = any(map(has_one, denials))
    return any(has_one(x) and (is_denied or not is_finite(x)) for x in statement.claim)


def _steps(lines: tuple[Line, ...]) -> tuple[Step, ...]:
    return tuple(Step(in_order(x.relation), x.because, tuple(map(in_order, x.terms)), x.depth) for x in lines)


class _Attempt:
    def __init__(self, statement: Statement, budget: Budget, prune: bool) -> None:
        self.statement, self.budget = statement, budget
        self.steering: list[Batch] = []
        for batch in filter(None, islice(batches(statement, _ROOM), _STEERING)):
            self.steering.append(batch)
            if batch.chances.size > 2 * _ROOM and batch.valid.any():  # So many variables make each one dear.
                break
        self.suspects = [counterexample.suspects(batch) for batch in self.steering]
        self.seems_false = prune and any(mask.any() for mask in self.suspects)
        self.has_model = any(batch.valid.any() for batch in self.steering)
        self._prune, self._more = prune, batches(statement, 4 * _ROOM, _STEERING)
        self._search: Search | None = None
        self.failing: Term | None = None  # the relation that a model has refuted

    def undecided(self, reason: str) -> Verdict:
        return Verdict(
            "undecided",
            reason=" ".join(filter(None, (reason, self.statement.doubt))),
            statement=self.statement,
        )

    @property
    def search(self) -> Search:
        """Models in which the claim only seems to fail would mislead it."""
        if self._search is None:
            for batch, mask in zip(self.steering, self.suspects, strict=True):
                batch.valid = batch.valid & ~mask
            self._search = Search(
                self.statement, Cloud(self.statement, self.steering * self._prune), self.budget
            )
        return self._search

    def _proves(self, statement: Statement) -> bool:
        return is_proved(statement, Budget(QUICK_WORK), DEEPEST)

    def run(self, where_defined: bool, hints: bool) -> Iterator[Verdict]:
        statement = self.statement
        yield self.undecided("No proof or counterexample was found within the limit.")
        if _speaks_of_infinity(statement):
            yield self.undecided(
                "Expectations, informations and the like are taken to be finite, not shown to be."
            )
            return
        self._require_possible()
        for batch in self.steering * self._prune:
            if (verdict := self._refuted(batch)) is not None:
                yield verdict
                return
        if (plain := self._evaluated()) is not None:
            yield from self._in_closed_form(*plain, where_defined, hints)
            return
        needed = self._open_needs()
        posed = statement.assuming(*needed)
        for effort, found in enumerate(
            (_Attempt(posed, self.budget, self._prune) if needed else self).proofs(posed)
        ):
            if found and needed and not where_defined:
                yield self.undecided(
                    f"It holds for {', '.join(map(show, needed))}, which it needs to be defined: assume that."
                )
                return
            if found:
                yield from self._confirmed(posed, found)
                return
            if (verdict := self._refute_further(_REFUTING[min(effort + 1, len(_REFUTING) - 1)])) is not None:
                yield verdict
                return
            if (
                self.seems_false
                and not has(statement.assumptions, "forall")
                and (effort or not can_refute(statement))
            ):
                break
        verdict = self._refute_further(_REFUTING[-1])
        yield self.undecided(self._why_not()) if verdict is None else verdict

    def _why_not(self) -> str:
        if self.statement.doubt or not self.seems_false:
            return "No rule gives a proof" + (
                ", and no counterexample was found." * can_refute(self.statement) or "."
            )
        if not can_refute(self.statement):
            return (
                "It fails for some functions, but an unknown one refutes nothing. Declare it, as in F convex."
            )
        return "It seems to fail on a small model, but no exact one was found that meets every assumption."

    def _require_possible(self) -> None:
        plain = Statement((), tuple(filter(is_plain, self.statement.assumptions)))
        if not self.has_model and decide.is_impossible(plain):
            raise decide.impossible(self.statement)

    def _refuted(self, batch: Batch) -> Verdict | None:
        self.has_model |= bool(batch.valid.any())
        found = can_refute(self.statement) and counterexample.find(batch, self._proves)
        if not found:
            return None
        self.failing = found[1]
        return counterexample.refuted(self.statement, *found)

    def _refute_further(self, count: int) -> Verdict | None:
        is_modelled = (
            can_refute(self.statement)
            and self.steering
            and not has(self.statement.claim, "integral", "series", "limit", "sup", "inf")
        )
        turn: float = _LONG_TURN if self.seems_false or count == _REFUTING[-1] else _SHORT_TURN
        for batch in islice(self._more, count if is_modelled else 0):
            self.budget.spend(3)
            if batch and (verdict := self._refuted(batch)) is not None:
                return verdict
            if (turn := turn - (batch.work if batch else 3)) < 0:
                break
        return None

    def proofs(self, statement: Statement) -> Iterator[Found | None]:
        """What each effort finds, for as long as more might help."""
        search = self.search
        for search.effort, (links, *_) in enumerate(EFFORTS):
            search.is_limited = not search.effort
            yield search.prove(Statement(statement.claim, statement.assumptions), links)
            if not search.is_limited:
                return

    def _open_needs(self) -> list[Term]:
        """Those that fail in some model, or that no rule shows."""
        self.search.effort, found = 1, list[Term]()
        for need in missing(self.statement, *self.statement.claim):
            if not has([need], "finite") and not self.search.prove(
                claiming(self.statement.assuming(*found), need), 1
            ):
                found.append(need)
        return found

    def _evaluated(self) -> tuple[Statement, list[tuple[Statement, Found]]] | None:
        """The statement once each limit, integral, series and supremum has its value."""
        statement, values, search = self.statement, dict[Term, Term](), self.search
        events, search.effort, proved = (*statement.claim, *statement.assumptions), len(EFFORTS) - 2, []
        for term in (
            x
            for x, bound in walk(*events)
            if isinstance(x, Binder) and may_diverge(x) and x.free.isdisjoint(bound)
        ):
            here = Statement((), tuple(x for x in statement.assumptions if not has([x], *ANALYSIS)))
            for fact in analysis.values(Site(here.assumptions, search.cloud, [term]), term):
                if found := search.fact(here, fact):
                    values[term] = fact.relation.args[1]
                    proved.append((claiming(here, fact.relation), found))
                    break
        claim, assumed = (
            [rewritten(x, values.get) for x in part] for part in (statement.claim, statement.assumptions)
        )
        if not values or any(may_diverge(x) for x, _ in walk(*claim, *assumed)):
            return None
        is_typed = not all(map(is_plain, (*claim, *assumed)))
        return replace(statement, claim=tuple(claim), assumptions=tuple(assumed), is_typed=is_typed), proved

    def _in_closed_form(
        self, plain: Statement, proved: list[tuple[Statement, Found]], where_defined: bool, hints: bool
    ) -> Iterator[Verdict]:
        steps = _steps(tuple(line for _, found in proved for line in found.lines))
        if not all(check(equation, found.proof) for equation, found in proved):
            raise Rejected("the checker refused the value that was found")
        for verdict in (verdicts if plain.is_typed else decide.verdicts)(
            plain, self.budget, where_defined, hints, self._prune
        ):
            rest = (x for x in verdict.steps if len(set(getattr(x.statement, "args", ()))) != 1)
            yield replace(verdict, steps=(*steps, *rest), statement=self.statement)

    def accepted(self, statement: Statement, found: Found) -> Verdict:
        return replace(accept(statement, found.proof), steps=_steps(found.lines))

    def _confirmed(self, posed: Statement, found: Found) -> Iterator[Verdict]:
        """Once the assumptions have a model, and the claim is not seen to fail on any."""
        verdict = self.accepted(posed, found)
        for batch in (x for x in self.steering[:2] if not self._prune or posed != self.statement):
            if posed == self.statement and counterexample.find(batch, self._proves):
                raise Fault(f"{claimed(posed)} was proved, but fails on a small model.")
        doubted, trusted = self._unmet(posed)
        if (doubted or trusted) and Search(posed, Cloud(posed, []), self.budget).prove(
            claiming(posed, call("<", 0, 0)), 0
        ):
            raise decide.impossible(posed)
        if doubted:
            yield self.undecided(decide.why_doubted(doubted, "model"))
            return
        reason = decide.why_proved(trusted)
        if has(posed.claim, "mutual") and not has(posed.claim, "entropy"):
            reason += (
                " The proof is for discrete variables."
                if _is_discrete(found.proof)
                else " The proof holds for densities too."
            )
        added = posed.assumptions[len(self.statement.assumptions) :]
        yield replace(verdict, reason=reason, conditions=tuple(map(in_order, added)))

    def _unmet(self, posed: Statement) -> tuple[list[Term], list[Term]]:
        """The assumptions of which no model is found, and those that none could be checked against."""
        own = [x for x in posed.assumptions if not is_plain(x) and x.op not in (*DEPENDENCES, "densities")]
        fresh = islice(batches(posed, _ROOM), 40)
        models = (x for x in self.steering * (posed == self.statement) if x.valid.any())
        if model := next(models, None) or (own and next((x for x in fresh if x and x.valid.any()), None)):
            return [], model.skipped
        try:
            doubted, unchecked = unmet(Statement((), tuple(filter(is_plain, posed.assumptions))))
        except Contradiction:
            raise decide.impossible(posed) from None
        return ([*doubted, *own], []) if self.steering else (list(doubted), [*unchecked, *own])


def _is_discrete(proof: Proof, seen: set[int] | None = None) -> bool:
    seen = set() if seen is None else seen
    seen.add(id(proof))
    is_own = (
        proof.rule == "by_law" and proof.arguments[0] == "information" and proof.arguments[1].op == "entropy"
    )
    return is_own or any(_is_discrete(part, seen) for part in proof.parts if id(part) not in seen)
