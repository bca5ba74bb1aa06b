"""Plain text and LaTeX, read by a grammar."""
