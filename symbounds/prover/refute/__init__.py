"""The search for a counterexample, and its check."""
