"""Derive, evaluate and check information-theoretic bounds on generalization and privacy."""

from symbounds.algebra.norm import sqnorm
from symbounds.convex import dual, enclose, envelope, inverse_dual, maximize, minimize, rate
from symbounds.errors import SymboundsError
from symbounds.learning.general.problems import AnyProblem, Decoupling
from symbounds.learning.problems import Centralized, Distributed, Federated
from symbounds.notation.read.scope import parse
from symbounds.notation.write.latex import latex
from symbounds.numeric.evaluator import lambdify
from symbounds.paper.paper import Paper
from symbounds.privacy import Privacy, divergence, gaussian_noise, midp
from symbounds.probability.cgf import cgf, copies
from symbounds.probability.finite.family import Discrete
from symbounds.probability.gaussian.family import Gaussian
from symbounds.probability.information import covariance, mutual_information
from symbounds.probability.iterate import iterate
from symbounds.prover import prove
from symbounds.report.plot import plot
from symbounds.results import Derivation, Step, Verdict

__all__ = [
    "AnyProblem",
    "Centralized",
    "Decoupling",
    "Derivation",
    "Discrete",
    "Distributed",
    "Federated",
    "Gaussian",
    "Paper",
    "Privacy",
    "Step",
    "SymboundsError",
    "Verdict",
    "cgf",
    "copies",
    "covariance",
    "divergence",
    "dual",
    "enclose",
    "envelope",
    "gaussian_noise",
    "inverse_dual",
    "iterate",
    "lambdify",
    "latex",
    "maximize",
    "midp",
    "minimize",
    "mutual_information",
    "parse",
    "plot",
    "rate",
    "prove",
    "sqnorm",
]
