"""Which engine answers for a problem. Each is imported only when it is needed."""

from __future__ import annotations

from symbounds.learning.spec import Engine, Spec
from symbounds.probability.gaussian.family import Gaussian


def engine_for(spec: Spec) -> Engine:
    if not isinstance(spec.family, Gaussian):
        from symbounds.learning.finite.engine import FiniteEngine

        return FiniteEngine(spec)
    if spec.paradigm == "federated":
        from symbounds.learning.gaussian.federated import FederatedEngine

        return FederatedEngine(spec)
    from symbounds.learning.gaussian.one_shot import OneShotEngine

    return OneShotEngine(spec)
