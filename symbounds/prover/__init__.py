"""The search for proofs and counterexamples, and the kernel that checks them."""

from symbounds.prover.api import glance, holds, judge, prove, verdict_on
from symbounds.prover.question import Question, ask, read

__all__ = ["Question", "ask", "glance", "holds", "judge", "prove", "read", "verdict_on"]
