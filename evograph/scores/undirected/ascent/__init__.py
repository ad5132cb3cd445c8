"""The quasi-Newton ascent of a conditional Gaussian likelihood."""
