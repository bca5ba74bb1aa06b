"""A second opinion, from sampled data."""
