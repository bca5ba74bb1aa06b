"""The search for a chain of relations from one side of a claim to the other. Nothing here is trusted."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from symbounds.prover.calculus import closing
from symbounds.prover.calculus.building import Found, Line, Solver, claiming
from symbounds.prover.calculus.facts import analysis, assumed
from symbounds.prover.calculus.facts.gathering import gathered
from symbounds.prover.calculus.models.cloud import Cloud
from symbounds.prover.calculus.rewriting import Link, links
from symbounds.prover.calculus.site import Fact, Site
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.normal import normal_of
from symbounds.prover.kernel.calculus.rules import gap_of, missing
from symbounds.prover.kernel.checker import Proof
from symbounds.prover.kernel.goals import Goal
from symbounds.prover.search import deepening
from symbounds.prover.search.budget import Budget, Exhausted
from symbounds.statements.calculus import is_infinite, minus
from symbounds.statements.statement import Statement
from symbounds.statements.terms import RELATIONS, Binder, Term, call, denied, free_in, number, upward, walk

# For each effort: the links of a chain, the choices tried for each, and the depth and work for numbers.
EFFORTS = ((0, 0, 3, 60), (1, 8, 4, 120), (2, 8, 6, 200), (3, 6, 8, 500), (4, 8, 14, 2500))
_MOST_NESTED = 14


class Search(closing.Prover):
    def __init__(self, root: Statement, cloud: Cloud, budget: Budget) -> None:
        super().__init__()
        self._root, self.cloud, self.budget = root, cloud, budget
        self.is_limited = False  # whether more effort might find more
        self._known = [side for relation in root.claim for side in relation.args if not is_infinite(side)]
        self._found: dict[Statement, Found] = {}
        self._failed: dict[Statement, tuple[int, int]] = {}
        self._goals: dict[Goal, Proof | float] = {}  # a proof, or the effort at which there was none
        self._gathered: dict[Statement, list[Fact]] = {}
        self._path: list[Statement] = []

    def shared(self, statement: Statement, lemma: Term) -> int:
        count = len(self._root.assumptions)
        is_shared = statement.assumptions[:count] == self._root.assumptions and lemma.free <= set(
            self._root.names
        )
        return count if is_shared else len(statement.assumptions)

    def values(self, statement: Statement, term: Term) -> Iterator[Fact]:
        assert isinstance(term, Binder)
        return analysis.values(Site(statement.assumptions, self.cloud, [term]), term)

    def site(self, statement: Statement) -> Site:
        sides = [side for side in statement.claim[0].args if not is_infinite(side)]
        return Site(statement.assumptions, self.cloud, sides, self._known)

    def facts(self, statement: Statement) -> list[Fact]:
        if statement not in self._gathered:
            self._gathered[statement] = gathered(self.site(statement), statement.claim[0])
            self.budget.spend(5 + len(self._gathered[statement]))
        return self._gathered[statement]

    def of_numbers(self, goals: Sequence[Goal]) -> list[Proof] | None:
        for goal in reversed(goals):
            if not isinstance(known := self._goals.get(goal, -1), Proof) and known < self.effort:
                self._goals[goal] = self._of_numbers(goal)
            if not isinstance(self._goals[goal], Proof):
                self.is_limited |= self._goals[goal] != math.inf
                return None
        return [self._goals[goal] for goal in goals]  # type: ignore[misc]

    def _of_numbers(self, goal: Goal) -> Proof | float:
        _, _, deepest, work = EFFORTS[self.effort]
        search = deepening.Search(Budget(work))
        found = None
        with suppress(Exhausted, Rejected):
            for depth in range(deepest + 1):
                if (found := search.prove(goal, depth)) or search.hopeless(goal):
                    break
        self.budget.spend(1 + search.spent)
        return found or (math.inf if search.hopeless(goal) else self.effort)

    def prove(self, statement: Statement, depth: int) -> Found | None:
        if statement in self._found:
            return self._found[statement]
        effort, tried = self._failed.get(statement, (-1, -1))
        if (
            (effort >= self.effort and tried >= depth)
            or statement in self._path
            or len(self._path) > _MOST_NESTED
        ):
            return None
        self.budget.spend(0.5)
        self._path.append(statement)
        try:
            found = self._prove(statement, depth)
        except Rejected:
            found = None
        finally:
            self._path.pop()
        if found is None:
            self._failed[statement] = self.effort, depth
        else:
            self._found[statement] = found
        return found

    def _prove(self, statement: Statement, depth: int) -> Found | None:
        def again(x: Statement) -> Found | None:
            return self.prove(x, depth)

        claim = statement.claim[0]
        if statement.claim[1:] or claim.op == "and":
            return self.step(
                statement, "each", (), *[again] * len(statement.claim[1:] and statement.claim or claim.args)
            )
        if found := self.step(statement, "assumed"):
            return found.saying(Line(claim, "as assumed" if claim in statement.assumptions else "by algebra"))
        if self.cloud.denies(statement.assumptions, claim):
            return None
        if isinstance(claim, Binder):
            return (
                self.step(statement, "any_value", (), again)
                if claim.op == "forall"
                else self._some_value(statement, claim)
            )
        if claim.op == "or":
            options = (self.step(statement, "either", (at,), again) for at in range(len(claim.args)))
            return next(filter(None, options), None) or self.plainly(statement)
        if claim.op not in RELATIONS:
            return self._instance(statement) or (self.plainly(statement) if claim.op == "integer" else None)
        if (
            term := next((x.args[0] for x in missing(statement, claim) if x.op == "finite"), None)
        ) is not None:
            return self._converging(statement, term, depth)
        if claim.op in (">", ">="):
            return self._instance(statement) or self._turned(statement, depth)
        return self._instance(statement) or self.defined(statement, lambda x: self._relation(x, depth))

    def _some_value(self, statement: Statement, claim: Binder) -> Found | None:
        ends = [
            side for guard in claim.guards for side in guard.args if side.free.isdisjoint(claim.variables)
        ]
        near = [x for end in ends for x in (end, call("add", end, 1), minus(end, 1))]
        middle = [call("mul", call("add", *ends), call("reciprocal", len(ends)))] * bool(ends)
        options = (
            self.step(statement, "some_value", (x,))
            for x in (number(1), *middle, *near, *sorted(free_in(*statement.assumptions)))
        )
        return next(filter(None, options), None)

    def _instance(self, statement: Statement) -> Found | None:
        """An assumption about all values, at some. It may take two steps."""
        claim = statement.claim[0]
        for law in (x for x in statement.assumptions if isinstance(x, Binder)):
            if (values := assumed.matched(law, claim)) is not None:
                use = ("instance", law, *values)
                fact = next(Site(statement.assumptions, self.cloud, []).law("as assumed", use), None)
                if fact and (
                    found := self.given(
                        statement,
                        [fact],
                        lambda x: self.step(x, "assumed") or self._instance(x) if x != statement else None,
                    )
                ):
                    return found.saying(Line(claim, "as assumed"))
        return None

    def _converging(self, statement: Statement, term: Term, depth: int) -> Found | None:
        """With the value of a limit, an integral, a series or a supremum, or with a bound on it."""
        assert isinstance(term, Binder)
        site, claim = self.site(statement), statement.claim[0]
        for facts in (analysis.values(site, term), analysis.bounds(site, term, claim)):
            for fact in facts:
                if proved := self.fact(statement, fact):
                    rest = self.given(
                        statement, [fact], lambda x: self.step(x, "assumed") or self._past(x, term, depth)
                    )
                    if rest:
                        return rest.saying(
                            *proved.lines, *(line for line in rest.lines if line.relation != fact.relation)
                        )
                    if fact.relation.op == "==":
                        return None
        return None

    def _past(self, statement: Statement, term: Term, depth: int) -> Found | None:
        is_open = call("finite", term) in missing(statement, *statement.claim)
        return None if is_open else self.prove(statement, depth)

    def _relation(self, statement: Statement, depth: int) -> Found | None:
        claim = statement.claim[0]
        if found := closing.closed(self, statement, depth):
            return found
        if claim.op == "==":
            return self.step(statement, "each", (), *[lambda x: self.prove(x, depth)] * 2)
        if claim.op == "!=" or any(map(is_infinite, claim.args)):
            options = (self._from(statement, call(op, *claim.args), depth) for op in "><" if claim.op == "!=")
            return next(filter(None, options), None)
        self.is_limited |= not depth
        for fact, link in self._links(statement) if depth else ():
            if found := self.linked(statement, fact, link, lambda x: self.prove(x, depth - 1)):
                return found
        return closing.at_last(self, statement, depth) or self._by_cases(statement, depth) if depth else None

    def _by_cases(self, statement: Statement, depth: int) -> Found | None:
        def case(x: Statement) -> Found | None:
            found = self.prove(x, depth)
            return found and found.saying(*(line._replace(depth=line.depth + 1) for line in found.lines))

        for event in assumed.provisos(self.site(statement)):
            if event not in statement.assumptions and denied(event) not in statement.assumptions:
                found = self.step(statement, "cases", (event,), case, case)
                return found and found.saying(
                    *found.lines, Line(statement.claim[0], "whether or not #1", (event,))
                )
        return None

    def _from(self, statement: Statement, stronger: Term, depth: int) -> Found | None:
        found = self.prove(claiming(statement, stronger), depth)
        whole = found and self.step(
            statement, "first", (stronger, len(statement.assumptions)), lambda _: found, self.plainly
        )
        return whole and found and whole.saying(*found.lines)

    def _turned(self, statement: Statement, depth: int) -> Found | None:
        """The chain is sought upward, and told downward."""
        claim = statement.claim[0]
        if (
            claim.args[1] == number(0)
            and [x.op for x in claim.args[0].args][1:] == ["neg"]
            and claim.args[0].op == "add"
        ):
            return self._apart(statement, depth)
        found = self.prove(claiming(statement, upward(claim)), depth)
        whole = found and self.step(statement, "turned", (), lambda _: found)
        return whole and whole.saying(*_downward(whole.lines))

    def _apart(self, statement: Statement, depth: int) -> Found | None:
        """`b - a >= 0` as a chain from `a` to `b`."""
        claim = statement.claim[0]
        high, low = claim.args[0].args
        relation = call(claim.op.replace(">", "<"), *low.args, high)
        found = self.prove(claiming(statement, relation), depth)

        def finished(x: Statement) -> Found | None:
            return (
                self.plainly(x)
                if claim.op == ">"
                else self.step(x, "combined", ((number(1), relation),), self.plainly)
            )

        return found and self.step(
            statement, "first", (relation, len(statement.assumptions)), lambda _: found, finished
        )

    def _links(self, statement: Statement) -> Iterator[tuple[Fact, Link]]:
        """Those that seem to leave a true claim, the ones that leave the least first."""
        site, claim = self.site(statement), statement.claim[0]
        gap, options = site.normal.of(gap_of(claim)), dict[Term, tuple[int, int, Fact, Link]]()
        for fact in self.facts(statement):
            with suppress(Rejected):
                for link in links(site, claim, fact):
                    halves = call("<=", claim.args[0], link.middle), call("<=", link.middle, claim.args[1])
                    left = site.normal.of(gap_of(halves[1 - link.side]))
                    is_new = bool(left - gap)
                    if (
                        is_new
                        and left.term() not in options
                        and site.seems(*halves)
                        and site.is_defined(link.middle)
                    ):
                        foreign = len(set(left.atoms()) - set(gap.atoms()))
                        options[left.term()] = (
                            len(list(walk(left.term()))) + 2 * foreign,
                            len(options),
                            fact,
                            link,
                        )
            self.budget.spend(0.3)
        self.is_limited |= len(options) > EFFORTS[self.effort][1]
        return islice((option[2:] for option in sorted(options.values())), EFFORTS[self.effort][1])

    def linked(self, statement: Statement, fact: Fact, link: Link, rest: Solver) -> Found | None:
        claim = statement.claim[0]
        weak, other = "==" if fact.relation.op == "==" else "<=", claim.args[1 - link.side]
        middle = link.middle if normal_of(statement.assumptions).of(minus(link.middle, other)) else other

        def by_fact(x: Statement) -> Found | None:
            proved = self.fact(statement, fact)
            if x.claim[0] == fact.relation:
                return (
                    proved.saying(*proved.leading_to(fact.relation))
                    if proved and len(proved.lines) == 1
                    else proved
                )
            found = proved and (
                self.given(x, [fact], self.plainly)
                if link.scale is None
                else self.combined(
                    x,
                    [(link.scale if weak != "==" else call("neg", link.scale), fact)],
                    self.plainly,
                )
            )
            return found and proved and found.saying(*proved.leading_to(x.claim[0]))

        def remaining(x: Statement) -> Found | None:
            found = rest(x)
            return found and (found.saying() if x.claim[0].args[0] == x.claim[0].args[1] else found)

        if link.side == 0:
            return self.step(statement, "through", (middle, weak, claim.op), by_fact, remaining)
        if self.fact(statement, fact) is None:
            return None
        return self.step(statement, "through", (middle, claim.op, weak), remaining, by_fact)


def _downward(lines: Sequence[Line]) -> list[Line]:
    """The links in the other order. The lines under each stay before it."""
    blocks: list[list[Line]] = [[]]
    for line in lines:
        is_link = not line.depth and line.relation.op in RELATIONS
        turned = (
            call(line.relation.op.translate(str.maketrans("<>", "><")), *line.relation.args[::-1])
            if is_link
            else line.relation
        )
        blocks[-1].append(line._replace(relation=turned))
        blocks += [[]] * is_link
    ends = [block[-1].relation.args for block in blocks[:-1] if block[-1].relation.args[1:]]
    is_chain = all(a[0] == b[1] for a, b in zip(ends, ends[1:], strict=False))
    return [line for block in blocks[:: -1 if is_chain else 1] for line in block]
