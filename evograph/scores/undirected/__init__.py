"""Exact maximum-likelihood fits of undirected graphical models, and the scores built on them."""
