"""The engine for Gaussian data and affine rules."""
