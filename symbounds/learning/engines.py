"""Which engine answers for a problem. Each is imported only when it is needed."""

from __future__ import annotations

from symbounds.errors import LimitError, ModelError, UnsupportedError
from symbounds.learning.spec import Engine, Spec
from symbounds.probability.gaussian.family import Gaussian


def engine_for(spec: Spec) -> Engine:
    if not isinstance(spec.family, Gaussian):
        return _for_finite_data(spec)
    if spec.paradigm == "federated":
        from symbounds.learning.gaussian.federated import FederatedEngine

        return FederatedEngine(spec)
    from symbounds.learning.gaussian.one_shot import OneShotEngine

    return OneShotEngine(spec)


def _for_finite_data(spec: Spec) -> Engine:
    """Enumeration where that is possible, and else sums over counts."""
    from symbounds.learning.finite.engine import FiniteEngine

    if spec.family.open_sizes:
        return _by_counts(spec)
    engine = FiniteEngine(spec)
    try:
        engine.tables  # noqa: B018  (every question needs them, and they are refused if too large)
    except LimitError as too_large:
        if spec.paradigm == "federated":
            raise
        try:
            return _by_counts(spec)
        except (ModelError, UnsupportedError, LimitError) as why:
            raise LimitError(f"{too_large} Nor can it go by counts. {why}") from None
    return engine


def _by_counts(spec: Spec) -> Engine:
    from symbounds.learning.counts.engine import CountEngine

    return CountEngine(spec)
