"""The gaussian family."""
