"""Algorithms over DEAP toolboxes, the one loop that runs them, and its result."""
