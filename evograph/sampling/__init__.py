"""Drawing graphs in proportion to exp(-score / 2), with a tempered population."""
