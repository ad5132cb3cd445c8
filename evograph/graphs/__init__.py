"""Graphs over named nodes: patterns, distances, background knowledge and file formats."""
