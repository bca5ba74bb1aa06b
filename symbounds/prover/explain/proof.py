"""The wording of each rule. Proofs are told forwards, and a passage opens with its plan or its conditions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, groupby

import sympy as sp
from sympy import Basic

from symbounds.convert.build import build
from symbounds.prover.display import compared, plain, relation
from symbounds.prover.explain.lines import (
    Premises,
    Target,
    Teller,
    indented,
    is_idle,
    is_shown,
    news,
    target_of,
    under,
)
from symbounds.prover.explain.signs import as_multiple, by_factors
from symbounds.prover.explain.study import Study
from symbounds.prover.kernel.base import ANY, EQ, LE, LT, NE, Fact, Rejected, flip
from symbounds.prover.kernel.checker import Proof, premises
from symbounds.prover.kernel.facts import EMPTY, reduced, refreshed
from symbounds.prover.kernel.goals import FALSE, Goal
from symbounds.prover.kernel.normal import normal
from symbounds.prover.kernel.problem import goals_of
from symbounds.prover.kernel.signs import INTEGERS, QUICK
from symbounds.prover.kernel.terms import Exp, Log, atoms, div, leaves, sub
from symbounds.prover.wording import Phrase, sentence, series
from symbounds.results import Step
from symbounds.statements.statement import Statement
from symbounds.statements.terms import RELATIONS, Term, Variable, has, walk

_MOST_STEPS = 200
_ROUTINE = ("simplify", "forget", "algebra", "number", "replace", "name")
_LETTERS = ("f", "g", "h", "F", "G")
_COMPARISONS: dict[str | int, tuple[str, str]] = {
    "exp": ("exponentials", "taking logarithms"),
    "log": ("logarithms", "exponentiating"),
    2: ("squares", "taking square roots"),
}


def explain(claimed: Statement, proofs: Sequence[Proof]) -> tuple[Step, ...]:
    try:
        told = list(_steps(claimed, proofs))
    except (
        Rejected,
        TypeError,
    ):  # A term too large to factor, or one that SymPy cannot build, is no less proved.
        return tuple(Step(build(x), "by a checked proof that cannot be set out here") for x in claimed.claim)
    steps = [
        next(same)
        for _, same in groupby(told, lambda x: x if x.statement is None else (x.depth, x.statement))
    ]
    if len(steps) > _MOST_STEPS:
        note = f"({len(steps) - _MOST_STEPS} more lines were checked, and are left out here.)"
        steps = [*steps[: _MOST_STEPS - 1], Step(None, note), steps[-1]]
    return tuple(steps)


def _steps(claimed: Statement, proofs: Sequence[Proof]) -> Iterator[Step]:
    goals, teller = list(zip(goals_of(claimed), proofs, strict=True)), _Teller(claimed, proofs)
    needs, claims = goals[: -len(claimed.claim)], goals[-len(claimed.claim) :]
    defined = [x for x in teller.aside(goals[-1][0], needs) if not is_idle(x)]
    yield from [Step(None, "The claim is defined, because:"), *indented(defined)] if defined else []
    for (goal, proof), claim in zip(claims, claimed.claim, strict=True):
        *before, last = teller.tell(goal, proof, _as_claimed(goal, claim))
        yield from (*(step for step in before if not is_idle(step)), last)


def _as_claimed(goal: Goal, claim: Term) -> Target:
    """In the author's words, as the larger side less the smaller."""
    line, turn = build(claim), -1 if goal.signs in (LT, LE) else 1
    is_difference = claim.op in RELATIONS and not has([claim], "oo")
    face = build(claim.args[0]) - build(claim.args[1]) if is_difference else plain(goal.term)
    return Target(line, turn * goal.term, goal.signs if turn > 0 else flip(goal.signs), turn * face)


def _is_routine(proof: Proof) -> bool:
    return proof.rule in _ROUTINE and all(map(_is_routine, proof.parts))


def _symbols(proofs: Sequence[Proof], seen: set[int]) -> Iterator[sp.Symbol]:
    for proof in proofs:
        if id(proof) not in seen:
            seen.add(id(proof))
            given = chain.from_iterable(x if isinstance(x, tuple) else [x] for x in proof.arguments)
            yield from (x for x in given if isinstance(x, sp.Symbol))
            yield from _symbols(proof.parts, seen)


class _Teller(Teller):
    def __init__(self, claimed: Statement, proofs: Sequence[Proof]) -> None:
        parts = (x for x, _ in walk(*claimed.claim, *claimed.assumptions))
        taken = {x.name for x in parts if isinstance(x, Variable)} | {x.name for x in _symbols(proofs, set())}
        self._letters = (x for x in chain(_LETTERS, (f"f_{n}" for n in count(1))) if x not in taken)
        self._told: set[tuple[Goal, Basic]] = set()

    def letter(self) -> str:
        return next(self._letters)

    def aside(self, goal: Goal, premises: Premises) -> list[Step]:
        return [step for pair in premises if not _is_routine(pair[1]) for step in self._within(goal, *pair)]

    def _within(self, goal: Goal, premise: Goal, proof: Proof) -> list[Step]:
        """A premise, under whatever it assumes beyond the goal."""
        if FALSE in premise.context.facts:
            return []
        return under("Where", news(premise.context.facts, goal.context), self.tell(premise, proof))

    def tell(self, goal: Goal, proof: Proof, target: Target | None = None) -> list[Step]:
        target = target or target_of(goal)
        if (goal, target.line) in self._told:
            return [target.because("as shown above")]
        left = list(zip(premises(goal, proof.rule, proof.arguments) or (), proof.parts, strict=True))
        steps = self._by_rule(goal, proof, left, target)
        if len(steps) > 2:
            self._told.add((goal, target.line))
        return steps

    def _by_rule(self, goal: Goal, proof: Proof, left: Premises, target: Target) -> list[Step]:
        match proof.rule, proof.arguments:
            case "simplify", _:
                return self._simplified(goal, left, target)
            case "forget", _:
                return self.tell(*left[0], target._replace(known=(*target.known, *goal.context.facts)))
            case "cases", (term, parts):
                return self._cases(goal, left, target, [Fact(term, signs) for signs in parts])
            case "lemma", _:
                first = [*self.aside(goal, left[:-2]), *self.tell(*left[-2])]
                return [*first, *_following(self.tell(*left[-1], target))]
            case "termwise", (total, signs, skipped):
                rest = total if skipped is None else sub(total, total.term(skipped))
                return self._termwise(goal, left, target, Fact(rest, signs), skipped is not None)
            case "slope", (x, anchor, divisor, strictly):
                return Study(self, goal, left, target, x, divisor).slope(anchor, strictly)
            case "extremes", (x, low, high, divisor, concave):
                return Study(self, goal, left, target, x, divisor).extremes(low, high, concave)
            case "compare", (how, larger, divisor):
                return self._compared(goal, left, target, how, larger, div(goal.term, divisor))
            case "algebra", (effort,) if effort == QUICK and (found := by_factors(target, goal.context)):
                return found
        own = target if goal.term in (target.term, -target.term) else target_of(goal)
        if not left and not target.is_factored:
            own = target
        steps = self._in_its_own_form(goal, proof, left, own)
        if own is target:
            return steps
        last = as_multiple(target, own, goal.context)
        return [*steps, last] if left or last.terms else [replace(steps[-1], statement=target.line)]

    def _in_its_own_form(self, goal: Goal, proof: Proof, left: Premises, own: Target) -> list[Step]:
        """The rules whose wording is about the goal as it stands, and not a multiple of it."""
        match proof.rule, proof.arguments:
            case "both" | "at_least", _:
                two = [*self.tell(*left[-2]), *self.tell(*left[-1])]
                why = "each side is at least the other" if proof.rule == "both" else "by these two bounds"
                return [*self.aside(goal, left[:-2]), *two, own.because(why)]
            case "contrapose", (fact,):
                supposed = [relation(goal.term, ANY & ~goal.signs)]
                inner = under("Suppose instead that", supposed, self.tell(*left[0]))
                return [*inner, own.because("as that contradicts ", relation(*fact))]
            case "induct", (n, base):
                return self._induction(goal, left, own, n, plain(base))
            case "name", (olds, symbols):
                names = series(
                    [compared(new, EQ, plain(old)) for old, new in zip(olds, symbols, strict=True)]
                )
                inner = self.tell(*left[-1])
                return [sentence(None, "Write ", *names, "."), *inner, own.because("putting the terms back")]
            case "change", (x, t, forward, back):
                words = (
                    "Substitute ",
                    compared(t, EQ, plain(forward)),
                    ", so that ",
                    compared(x, EQ, plain(back)),
                )
                inner = [*self.aside(goal, left[:-1]), sentence(None, *words, "."), *self.tell(*left[-1])]
                return [*inner, own.because("in terms of ", x)]
            case "replace", (old, new):
                inner, equation = self.tell(*left[-1]), compared(plain(old), EQ, plain(new))
                why = "the two sides are equal, since " if is_idle(inner[-1]) else "since "
                return [*self.aside(goal, left[:-1]), *inner, own.because(why, equation)]
            case "peel", (over, at_end):
                why = f"splitting off the {'last' if at_end else 'first'} term of "
                return [*self.aside(goal, left[:-1]), *self.tell(*left[-1]), own.because(why, plain(over))]
        return [own.because(_reason(goal, proof))]

    def _simplified(self, goal: Goal, left: Premises, target: Target) -> list[Step]:
        context = refreshed(goal.context)
        if context == EMPTY:
            return [target.because("as this case cannot occur")]
        _, zeros, _ = reduced(goal.term, goal.signs, context)
        nonzero = 0 if goal.signs & EQ else len(zeros)
        steps, rest = self.aside(goal, left[:nonzero]), left[nonzero:]
        if not rest or FALSE in rest[0][0].context.facts:
            return steps + (by_factors(target, context, insist=True) or [target.because("by algebra")])
        if rest[0][1] == Proof("algebra", (QUICK,)) and (found := by_factors(target, context)):
            return steps + found
        inner = self.tell(*rest[0], target)
        zeros = [] if nonzero else [part for part in zeros if not is_shown(part, NE, context)]
        if not zeros:
            return steps + inner
        inner = under("Where", series([relation(part, NE) for part in zeros]), inner)
        ties = series([relation(part, EQ) for part in zeros], "or")
        return [*inner, target.because("by the line above, and as the two sides are equal where ", *ties)]

    def _cases(self, goal: Goal, left: Premises, target: Target, cases: Sequence[Fact]) -> list[Step]:
        steps = self.aside(goal, left[: -len(cases)])
        possible = [
            (relation(*fact), pair)
            for fact, pair in zip(cases, left[-len(cases) :], strict=True)
            if refreshed(pair[0].context) != EMPTY
        ]
        for case, pair in possible:
            steps += under("Case", [case], self.tell(*pair, target))
        return [*steps, target.because("as these cases are all that can occur")]

    def _termwise(self, goal: Goal, left: Premises, target: Target, total: Fact, skips: bool) -> list[Step]:
        (each, part), steps = left[-2], self.aside(goal, left[:-2])
        (index,) = each.context.whole - goal.context.whole
        ranged = news(each.context.facts, goal.context, index)
        ranged = [index, " with ", *ranged] if ranged else [index]
        steps += under("For each integer", ranged, self.tell(each, part))
        summed = compared(plain(total.term), total.signs)
        steps.append(sentence(summed, "summing over ", index, ", with one term left out" * skips))
        return [*steps, *_following(self.tell(*left[-1], target))]

    def _induction(self, goal: Goal, left: Premises, own: Target, n: sp.Symbol, base: sp.Expr) -> list[Step]:
        hypothesis, start = target_of(goal).line, self.tell(*left[-2])
        steps = [
            sentence(None, "We show ", hypothesis, " by induction on ", n, "."),
            *self.aside(goal, left[:-2]),
        ]
        if is_idle(start[-1]):
            steps.append(sentence(None, "For ", compared(n, EQ, base), " the two sides are equal."))
        else:
            steps += under("For", [compared(n, EQ, base)], start)
        supposed: list[Phrase] = ["it holds for some ", sp.Ge(n, base, evaluate=False), ". Then for ", n + 1]
        onward = self.tell(*left[-1])
        if is_idle(onward[-1]):
            onward = [Step(None, "The two sides are equal.")]
        onward = _following(onward, "the hypothesis")
        return [*steps, *under("Suppose that", supposed, onward), own.because("by induction")]

    def _compared(
        self, goal: Goal, left: Premises, target: Target, how: str | int, larger: sp.Expr, gap: sp.Expr
    ) -> list[Step]:
        (last, part), sides = left[-1], (plain(larger), plain(normal(sub(larger, gap), goal.context)))
        taken, undone = _COMPARISONS.get(how, ("powers", "taking roots"))
        a, b = (getattr(sp, how)(x) if isinstance(how, str) else x**how for x in sides)
        own = Target(compared(sides[0], goal.signs, sides[1]), gap, goal.signs, sides[0] - sides[1])
        inner = self.tell(last, part, Target(compared(a, last.signs, b), last.term, last.signs, a - b))
        where = news(last.context.facts, goal.context)
        return [
            sentence(None, "To show ", own.line, f", we compare {taken}."),
            *self.aside(goal, left[:-1]),
            *under("Where", where, inner),
            own.because(undone, "; elsewhere the signs of the two sides settle it" * bool(where)),
            as_multiple(target, own, goal.context),
        ]


def _following(steps: list[Step], source: str = "the line above") -> list[Step]:
    """Steps whose algebra has one more fact to use."""
    first = steps[0]
    if first.statement is None or not first.because.startswith("by algebra"):
        return steps
    return [replace(first, because=f"from {source}, {first.because}"), *steps[1:]]


def _reason(goal: Goal, proof: Proof) -> str:
    if proof.rule != "algebra":
        return "by interval arithmetic" + " on pieces of the range" * (proof.rule == "boxes")
    if proof.arguments[0] == INTEGERS:
        return "by algebra over the integers"
    curved = {type(atom) for atom in atoms(goal.term) if isinstance(atom, Exp | Log) and leaves(atom)}
    if not curved:
        return "by algebra"
    if proof.arguments[0] == QUICK:
        return "by algebra, as exp and log increase"
    laws = ["exp lies above its tangents"] * (Exp in curved) + ["log lies below its tangents"] * (
        Log in curved
    )
    return f"by algebra, as {' and '.join(laws)}"
