"""The search for a proof. Nothing here is trusted."""
