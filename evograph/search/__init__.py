"""Compiled local improvement of a graph."""
