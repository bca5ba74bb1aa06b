"""From characters to nested tokens."""
