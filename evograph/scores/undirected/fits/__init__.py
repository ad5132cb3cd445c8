"""The maximum-likelihood fit of each type of part of a graph."""
