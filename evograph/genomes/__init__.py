"""Genomes as DEAP individuals, their operators, and the toolboxes that hold them."""
