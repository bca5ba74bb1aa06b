"""Global optima. `candidates.py` and `roots.py` only propose; the prover decides."""
