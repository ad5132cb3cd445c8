"""What a search returns: its graphs, its tables, its words and its file."""
