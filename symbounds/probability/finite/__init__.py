"""Variables with finitely many values."""
