"""A checked proof as steps that a person can follow: each line follows from the lines above it."""
