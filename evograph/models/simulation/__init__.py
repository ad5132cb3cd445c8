"""Random graphs, and tables drawn from them."""
