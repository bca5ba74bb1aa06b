"""The rules that a proof may use, and the check of their arguments."""
