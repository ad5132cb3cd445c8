"""The fitted models of the default family."""
