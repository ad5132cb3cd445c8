"""The conditional family."""
