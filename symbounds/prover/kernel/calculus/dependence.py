"""Which random terms are functions of which, and which are independent, by the declarations alone."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import product

from symbounds.prover.kernel.base import Rejected, cached
from symbounds.prover.kernel.calculus.polynomials import key
from symbounds.prover.kernel.calculus.setting import Setting, asserted, setting_of
from symbounds.statements.calculus import DEPENDENCES, at, head_of, sources, whole_range
from symbounds.statements.terms import Binder, Number, Term, Variable, call, conjuncts, number, walk

Items = frozenset[Term]
Span = tuple[tuple[Term, Term], ...]  # the least and the greatest value of each index

_DEEPEST = 8


def span(source: Term) -> Span | None:
    if source.op == "slice":
        return ((source.args[1], source.args[2]),)
    return tuple((index, index) for index in source.args[1:]) if source.op == "element" else None


def indices_in(*terms: Term) -> list[Term]:
    """The subscripts and the ends of slices, other than those that are bound there."""
    places = ((x.args[1:], bound) for x, bound in walk(*terms) if x.op in ("element", "slice"))
    return list(
        dict.fromkeys(index for indices, bound in places for index in indices if index.free.isdisjoint(bound))
    )


class Dependence:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self._said = [x for x in setting.assumptions if asserted(x).op in DEPENDENCES]
        self._is_ground = not any(isinstance(said, Binder) for said in self._said)
        self._instances: dict[tuple[Term, ...], list[Term]] = {}
        self._places: dict[tuple[Term, ...], Span | None] = {}
        self._covers: dict[tuple[Term, Term], bool] = {}

    def declared(self, op: str, about: Collection[Term]) -> list[Term]:
        """Those for all indices are taken at the indices of these terms, and one to each side."""
        indices = () if self._is_ground else tuple(sorted(indices_in(*about), key=key))
        if indices not in self._instances:
            near = [x for i in indices for x in (i, call("add", i, 1), call("add", i, -1))]
            found = (one for said in self._said for one in self._at(said, near))
            self._instances[indices] = [x for one in found for x in _from_chain(one)]
        return [said for said in self._instances[indices] if said.op == op]

    def _at(self, said: Term, indices: list[Term]) -> Iterator[Term]:
        if not isinstance(said, Binder):
            yield said
            return
        for values in product(indices, repeat=len(said.variables)) if len(said.variables) < 3 else ():
            with suppress(Rejected):
                event, guards = self.setting.instance(said, values)
                yield from [event] * self.setting.shows(*guards)

    def covers(self, whole: Term, part: Term) -> bool:
        """Whether the part is the whole, or some of its entries."""
        if whole == part or (isinstance(whole, Variable) and part.op != "apply" and head_of(part) == whole):
            return True
        outer, inner = span(whole), span(part)
        if outer is None or inner is None or whole.args[0] != part.args[0] or len(outer) != len(inner):
            return False
        if (whole, part) not in self._covers:
            at_most = self.setting.at_most
            pairs = zip(outer, inner, strict=True)
            self._covers[whole, part] = all(at_most(a, c) and at_most(d, b) for (a, b), (c, d) in pairs)
        return self._covers[whole, part]

    def _holds(self, items: Collection[Term], source: Term) -> bool:
        return source in items or (bool(source.args) and any(self.covers(item, source) for item in items))

    def parents(self, source: Term) -> Iterator[Items]:
        """Each set of sources of which it is declared a function."""
        for said in self.declared("determined", [source]):
            yield from [sources(said.args[1])] * self._holds(said.args[0].args, source)

    def determines(self, given: Collection[Term], term: Term, depth: int = _DEEPEST) -> bool:
        """Whether the term is a function of what is given."""
        if self._holds(given, term):
            return True
        for whole in (
            x for x in given if x.op == "add" and depth
        ):  # A sum and its other terms give the last.
            others = [x for x in whole.args if x not in (term, call("neg", term))]
            if len(others) == len(whole.args) - 1 and all(self.determines(given, x, 0) for x in others):
                return True
        if term not in sources(term):
            return all(self.determines(given, source, depth) for source in sources(term))
        options = self.parents(term) if depth else ()
        return any(all(self.determines(given, x, depth // 2) for x in parents) for parents in options)

    def independent(self, a: Collection[Term], b: Collection[Term], given: Collection[Term] = ()) -> bool:
        left, right = ([x for x in side if not self.determines(given, x)] for side in (a, b))
        if not left or not right:
            return True
        for said in self.declared("independent", [*left, *right, *given]):
            condition, *groups = said.args
            is_given = all(self.determines(given, x) for x in condition.args)
            if is_given and self._parts(groups, condition.args, left, right, given):
                return True
        return False

    def _parts(
        self,
        groups: Sequence[Term],
        condition: Sequence[Term],
        a: list[Term],
        b: list[Term],
        given: Collection[Term],
    ) -> bool:
        """Independent groups stay so when some of each is given, as long as nothing given mixes two."""

        def places(term: Term, depth: int = _DEEPEST) -> set[Span] | None:
            if self._holds(condition, term):
                return set()
            if (own := self._place(groups, term)) is not None:
                return {own}
            for parents in (
                (self.parents(term) if depth else ()) if term in sources(term) else [sources(term)]
            ):
                found = [places(x, depth // 2) for x in parents]
                if None not in found:
                    return set().union(*filter(None, found))
            return None

        for x in given:
            where = places(x)
            is_entries = self._place(groups, x) is not None
            if (
                where is None
                or len(where) > 1
                or not (is_entries or all(i == j for s in where for i, j in s))
            ):
                return False
        left, right = [places(x) for x in a], [places(x) for x in b]
        if None in left or None in right:
            return False
        pairs = product(set().union(*filter(None, left)), set().union(*filter(None, right)))
        return all(self.are_apart(one, other) for one, other in pairs)

    def _place(self, groups: Sequence[Term], term: Term) -> Span | None:
        if (asked := (term, *groups)) not in self._places:
            found = (
                ((number(at), number(at)),)
                for at, group in enumerate(groups)
                if self._holds(group.args, term)
            )
            self._places[asked] = (
                self.in_family(groups[0], term) if isinstance(groups[0], Binder) else next(found, None)
            )
        return self._places[asked]

    def in_family(self, family: Binder, term: Term) -> Span | None:
        """The members of the family that hold the entry or the slice."""
        own = span(term)
        for member in family.body.args if own else ():
            if own and member.args[0] == term.args[0] and len(own) == len(member.args) - 1:
                spans = dict(zip(member.args[1:], own, strict=True))
                if own != tuple(spans[x] for x in member.args[1:]):  # `Z[1, 2]` is none of the `Z[i, i]`.
                    continue
                found = tuple(spans[x] for x in family.variables)
                ends = zip(family.variables, found, strict=True)
                within = [
                    e for x, (a, b) in ends for e in (call("integer", x), call("<=", a, x), call("<=", x, b))
                ]
                law = Binder("forall", family.variables, call("and", *family.guards), guards=tuple(within))
                is_clear = term.free.isdisjoint(family.variables)
                is_everywhere = all(guard.op == "integer" for guard in family.guards)
                if is_everywhere or self._meets(family, found) or (is_clear and self.setting.shows(law)):
                    return found
        return None

    def _meets(self, family: Binder, found: Span) -> bool:
        guards = (
            at(family, guard, *(a for a, _ in found)) for guard in family.guards if guard.op != "integer"
        )
        return all(a == b for a, b in found) and self.setting.shows(*guards)

    def are_apart(self, one: Span, other: Span) -> bool:
        at_most, shows = self.setting.at_most, self.setting.shows
        return any(
            a == b
            and c == d
            and a != c
            and (
                isinstance(a, Number)
                and isinstance(c, Number)
                or shows(call("!=", a, c))
                or shows(call("!=", c, a))
            )
            or at_most(b, c, -1)
            or at_most(d, a, -1)
            for (a, b), (c, d) in zip(one, other, strict=True)
        )

    def likeness(self, term: Term) -> dict[Term, Term]:
        """If its sources lie in one of some groups with the same law, their places in the first group."""
        found = sources(term)
        for said in self.declared("alike", [term]) if found else ():
            groups = said.args
            if isinstance(family := groups[0], Binder) and (
                own := self.in_family(family, min(found, key=key))
            ):
                first = [(whole_range(family) or [number(1)])[0]] * len(own)
                is_member = all(a == b for a, b in own) and self._meets(family, tuple((x, x) for x in first))
                groups = (
                    at(family, family.body, *first),
                    at(family, family.body, *(a for a, _ in own)),
                ) * is_member
            for group in groups[1:]:
                if found <= set(group.args):
                    return dict(zip(group.args, groups[0].args, strict=True))
        return {}


def _from_chain(said: Term) -> Iterator[Term]:
    """In a Markov chain, all before a link is independent of all after it, given the link."""
    if said.op != "markov":
        yield said
    for place in range(1, len(said.args) - 1) if said.op == "markov" else ():
        sides = (said.args[:place], said.args[place + 1 :])
        yield call(
            "independent",
            said.args[place],
            *(call("joint", *(x for g in side for x in g.args)) for side in sides),
        )


@cached
def dependence_of(assumptions: tuple[Term, ...]) -> Dependence:
    return Dependence(setting_of(conjuncts(*assumptions)))
