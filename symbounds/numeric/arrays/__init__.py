"""Fast numbers: NumPy arrays with a bound on their error."""
