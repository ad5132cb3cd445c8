"""All that reaches into Numba and LLVM."""
