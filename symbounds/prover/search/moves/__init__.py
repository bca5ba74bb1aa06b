"""The moves that the search tries."""
