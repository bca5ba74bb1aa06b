"""What a person wrote, as a typed tree that never simplifies itself. Nothing here uses SymPy."""
