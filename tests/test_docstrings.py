"""`help()` says something of every public name, and of every public method of what the calls return."""

import inspect
from functools import cached_property

import symbounds as sb
from symbounds.convex.optima.result import Optimum
from symbounds.learning.simulation.tally import Sampled, Simulation
from symbounds.probability.finite.family import Variable, Variables
from symbounds.probability.gaussian.family import Sample
from symbounds.probability.gaussian.slices import Slice
from symbounds.results import Case
from symbounds.results.comparison import Comparison
from symbounds.results.estimate import Estimate

RETURNED = (Optimum, Sampled, Simulation, Variable, Variables, Sample, Slice, Case, Comparison, Estimate)


def methods(kind):
    ours = (base for base in kind.__mro__ if base.__module__.startswith("symbounds"))
    for name, member in {name: x for base in ours for name, x in vars(base).items()}.items():
        if not name.startswith("_") and (
            inspect.isroutine(member) or isinstance(member, property | cached_property)
        ):
            yield name, getattr(kind, name)


def test_everything_public_has_a_docstring():
    things = [*(getattr(sb, name) for name in sb.__all__), *RETURNED]
    # A dataclass with no docstring is given its signature as one.
    lacking = [x.__name__ for x in things if not x.__doc__ or x.__doc__.startswith(f"{x.__name__}(")]
    for kind in filter(inspect.isclass, things):
        lacking += [f"{kind.__name__}.{name}" for name, x in methods(kind) if not inspect.getdoc(x)]
    assert not lacking
