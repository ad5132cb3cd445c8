"""The score of graphs with directed and bidirected edges, which adds up over their districts."""
