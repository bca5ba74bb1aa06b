"""The search for proofs and counterexamples, and the kernel that checks them."""

from symbounds.prover.api import Question, ask, holds, judge, prove, refute, verdict_on

__all__ = ["Question", "ask", "holds", "judge", "prove", "refute", "verdict_on"]
