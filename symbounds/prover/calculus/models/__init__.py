"""Small models in floating point, which steer the search and suggest counterexamples."""
