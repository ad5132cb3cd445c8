"""Search algorithms over DEAP toolboxes."""
