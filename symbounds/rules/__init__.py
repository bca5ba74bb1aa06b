"""Running a user's Python rule, so that nothing it does goes unseen."""
