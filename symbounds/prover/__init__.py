"""The search for proofs and counterexamples, and the kernel that checks them."""

from symbounds.prover.api import Question, ask, glance, holds, judge, prove, read, verdict_on

__all__ = ["Question", "ask", "glance", "holds", "judge", "prove", "read", "verdict_on"]
