"""The special functions that results may hold, each a subclass of `algebra.special.Special`."""
