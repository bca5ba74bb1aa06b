"""`verify --simulate`: a file's problems run on sampled data, beside what the engine derives for them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from random import Random
from typing import Any

from sympy import Basic, IndexedBase, Rational, S

from symbounds.algebra.values import variables
from symbounds.errors import DomainError, SymboundsError
from symbounds.paper.paper import Paper
from symbounds.report.findings import Comparison, Report, Simulation, mistake
from symbounds.results import Derivation

RUNS = 100_000

_WHOLE = (3, 2, 4, 5, 1, 6)
_REAL = tuple(
    Rational(*pair) for pair in ((1, 2), (3, 4), (1, 3), (2, 3), (1, 4), (3, 2), (1, 10), (2, 1), (-1, 2))
)
_TRIES = 300


class Problems:
    """The problems that a file has named, in order, each under the first name that it had."""

    def __init__(self) -> None:
        self._named: dict[int, tuple[str, Any]] = {}

    def watch(self, names: dict[str, Any]) -> None:
        from symbounds.learning.problems import Problem

        for name, value in names.items():
            if isinstance(value, Problem):
                self._named.setdefault(id(value), (name, value))

    def simulate(self, papers: list[Paper], last: Report, file: str, progress: Callable[[str], None]) -> None:
        """Simulate what the papers registered, or else every problem seen, at values of our choosing."""
        asked: list[tuple[Report, Any, Any, int | None, int | None]]
        asked = [(paper._report, *request) for paper in papers for request in paper._simulations]
        for report, problem, values, runs, line in asked or [
            (last, p, None, None, None) for _, p in self._named.values()
        ]:
            name = type(problem).__name__
            name = f"{self._named[id(problem)][0]} ({name})" if id(problem) in self._named else name
            progress(f"simulating {name}")
            try:
                report.simulations.append(_simulation(name, problem, values, runs or RUNS))
            except Exception as error:  # The rules are the user's code, and may raise anything.
                found = mistake(error, file, line)
                if asked:
                    report.mistakes.append(found)
                else:
                    advice = "Choose the values with paper.simulation(problem, values)."
                    report.simulations.append(Simulation(name, "", note=f"Not run: {found.message} {advice}"))
        if not asked and not self._named:
            last.notes.append("There is no learning problem to simulate.")


def _simulation(name: str, problem: Any, values: Mapping[Any, Any] | None, runs: int) -> Simulation:
    results = dict(_derived(problem))
    indices = list(problem.spec.family.ranges)
    given = (
        _choose(problem, list(results.values())) if values is None else {str(k): v for k, v in values.items()}
    )
    # The simulation watches the first sample of the first user in the last round, unless told otherwise.
    place: dict[str, Any] = {str(index): 1 for index in indices}
    if problem.spec.paradigm == "federated":
        place[str(indices[0])] = Derivation(problem.spec.family.ranges[indices[0]]).subs(given).value
        place = {index: value for index, value in place.items() if S(value).is_number}
    if values is None:
        given = {key: value for key, value in given.items() if key not in place}
    sampled = problem.simulate(given, runs=runs, seed=0, progress=False)
    rows = []
    for quantity in ("gen", "information", "leakage", "revealed_leakage"):
        estimate = getattr(sampled, quantity)
        if estimate is not None and (quantity != "revealed_leakage" or estimate != sampled.leakage):
            value = _number(results.get(quantity), place | given)
            rows.append(
                Comparison(quantity.replace("_", " "), value, estimate.value, estimate.standard_error)
            )
    shown = ", ".join(f"{key} = {value}" for key, value in given.items())
    return Simulation(name, shown, sampled.runs, tuple(rows))


def _derived(problem: Any) -> Iterator[tuple[str, Derivation]]:
    calls = {"gen": problem.gen, "information": problem.information, "leakage": problem.leakage}
    if problem.spec.paradigm == "federated":
        calls["revealed_leakage"] = lambda: problem.leakage(schedule="revealed")
    for quantity, call in calls.items():
        try:
            yield quantity, call()
        except SymboundsError:  # The estimate is then shown alone.
            continue


def _number(result: Derivation | None, values: Mapping[str, Any]) -> float | None:
    try:
        return None if result is None else float(result.subs(values))
    except (SymboundsError, TypeError):  # A quantity with no closed form has no number to set beside it.
        return None


def _choose(problem: Any, results: list[Derivation]) -> dict[str, Any]:
    """Small values, as different from each other as may be, at which every result is in its main case."""
    spec = problem.spec
    stated = [*getattr(spec.family, "parameters", spec.family.ranges.values)(), spec.active, spec.start]
    with suppress(SymboundsError):  # Not every problem has its output as one formula.
        from symbounds.probability.gaussian.family import Gaussian

        stated += [problem.output, *(x for one in problem.output.atoms(Gaussian) for x in one.parameters())]
    formulas = [x for x in stated if isinstance(x, Basic)] + [x for r in results for x in r.expressions()]
    indices = [str(index) for index in spec.family.ranges]
    unknowns = sorted((x for x in variables(*formulas) if x.name not in indices), key=str)
    sizes = variables(*spec.family.ranges.values(), *(x for x in [spec.active] if x is not None))
    random = Random(0)
    for attempt in range(_TRIES):
        whole, real = count(), count()
        values: dict[str, Any] = {}
        for x in unknowns:
            pool, turn = (_WHOLE, whole) if x.is_integer or x in sizes else (_REAL, real)
            start = random.randrange(min(3 + attempt // 20, len(pool))) if attempt else next(turn) % 3
            entries = [pool[(start + step) % 3] for step in range(max(_WHOLE))]
            values[x.name] = entries if isinstance(x, IndexedBase) and _is_list(x, formulas) else pool[start]
        values = _trimmed(values, spec)
        if all(_is_regular(result, values) for result in results):
            return values
    raise DomainError("No small values were found that meet its conditions.")


def _is_list(base: IndexedBase, formulas: list[Basic]) -> bool:
    return all(
        len(x.indices) == 1 for f in formulas for x in f.find(lambda e: getattr(e, "base", None) == base)
    )


def _trimmed(values: dict[str, Any], spec: Any) -> dict[str, Any]:
    """Cut each list to the longest range that may index it."""
    lengths = (
        values.get(str(size), size)
        for size in list(spec.family.ranges.values())[:-1] or spec.family.ranges.values()
    )
    longest = max(
        (int(n) for n in lengths if isinstance(n, int) or getattr(n, "is_Integer", False)), default=None
    )
    return {
        name: (value * longest)[:longest] if isinstance(value, list) and longest else value
        for name, value in values.items()
    }


def _is_regular(result: Derivation, values: Mapping[str, Any]) -> bool:
    try:
        Derivation(S.Zero, result.conditions).subs(values)
        result.subs(values)
    except SymboundsError:
        return False
    return True
