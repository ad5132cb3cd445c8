"""The search for an undirected graph, by flipping edges."""
