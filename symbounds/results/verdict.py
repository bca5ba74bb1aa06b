"""The answer to "is this claim true?"."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal, NoReturn

from sympy import Basic, Expr

from symbounds.algebra.conditions import Conditions
from symbounds.convert.build import in_order
from symbounds.errors import InputError
from symbounds.results.display import Displayed
from symbounds.results.step import Step
from symbounds.statements.domain import needs
from symbounds.statements.statement import Statement
from symbounds.statements.terms import conjuncts, has, joined
from symbounds.statements.text import show

Status = Literal["proved", "refuted", "undecided"]


class Point(dict[Any, Any]):
    """Exact values of variables. A key is found by its name too, whatever flags the symbol has."""

    def __missing__(self, key: object) -> Any:
        return self._by_name()[str(key)]

    def __contains__(self, key: object) -> bool:
        return str(key) in self._by_name()

    def get(self, key: object, default: Any = None) -> Any:
        return self._by_name().get(str(key), default)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, dict) and self._by_name() == {str(k): v for k, v in other.items()}

    def __ne__(self, other: object) -> bool:
        return not self == other

    def _by_name(self) -> dict[str, Any]:
        return {str(key): value for key, value in self.items()}


@dataclass(frozen=True, repr=False)
class Verdict(Displayed):
    """Proved, refuted or undecided, with the evidence. `sb.prove` makes one.

    Print it for a summary; `sb.latex(verdict, steps=True)` typesets the proof. It has no truth value, so
    test `verdict.status == "proved"`.

    - `status`: "proved", "refuted" or "undecided".
    - `claim`: the relations judged; several for a chain.
    - `conditions`: the assumptions under which they were judged.
    - `steps`: the proof, line by line, or the check of the counterexample.
    - `counterexample`: if refuted, exact values of the symbols and of elements such as `n[1]`.
      A vector is a tuple of coordinates, and a random name a tuple of its values at the outcomes.
    - `probabilities`: those of the outcomes, if the counterexample has a random name.
    - `sides`: the two sides' values at the counterexample, in decimals enough to tell them apart.
    - `hints`: proved statements close to a refuted claim.
    - `rests_on`: the textbook results used without proof.
    - `reason`: one sentence; if undecided, it names the goal left open.
    - `cut_short`: whether the time limit or a crash stopped the work, which `reason` then says too. Only
      such a verdict may differ from one run to the next.
    - `proof`: the certificate that the checker accepted.
    - `statement`: what was judged, with its quantifiers. `claim` and `conditions` are SymPy's view of it.
    """

    status: Status
    claim: tuple[Basic, ...] = ()
    conditions: Conditions = ()
    counterexample: Point | None = None
    sides: tuple[Expr, Expr] | None = None
    steps: tuple[Step, ...] = ()
    hints: tuple[Step, ...] = ()
    rests_on: tuple[str, ...] = ()
    reason: str = ""
    proof: Any = None
    statement: Statement | None = None
    probabilities: tuple[Expr, ...] | None = None
    cut_short: bool = False

    def stopped(self, why: str) -> Verdict:
        """The same, with word of what cut the work short."""
        return self if self.cut_short else replace(self, reason=f"{self.reason} {why}", cut_short=True)

    @property
    def definedness(self) -> tuple[Step, ...]:
        """All that a proved claim about numbers needs to be defined. `steps` leaves out what is routine."""
        if self.status != "proved" or not self.statement or self.statement.is_typed or self.statement.samples:
            return ()
        because = "checked, for the claim to be defined"
        return tuple(
            Step(None, f"{show(x)} ({because})") if has([x], "forall") else Step(in_order(x), because)
            for x in dict.fromkeys(conjuncts(*needs(joined("and", self.statement.claim))))
        )

    def __bool__(self) -> NoReturn:
        raise _NoTruthValue('A verdict has three values, not two: test verdict.status == "proved".')


class _NoTruthValue(InputError, TypeError):
    """Both our own error and the one that Python code expects from `bool`."""
