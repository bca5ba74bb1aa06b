"""The search for proofs and counterexamples in the calculus. Only `witness.py` is trusted."""
