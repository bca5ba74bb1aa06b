"""Between statements and SymPy expressions."""
