"""Scores of graphs against data."""
