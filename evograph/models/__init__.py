"""Graphs with their fitted distributions."""
