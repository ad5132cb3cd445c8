"""Drawings, plots and the HTML page."""
