"""Bit sets, linear algebra and random streams, for kernels."""
