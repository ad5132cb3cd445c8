"""Scores of graphs against data, and fitted models."""
