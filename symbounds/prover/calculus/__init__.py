"""The search for proofs and counterexamples in the calculus.

A verdict trusts `decide.py`, `witness.py` and how `counterexample.py` reports a model. The rest proposes.
"""
