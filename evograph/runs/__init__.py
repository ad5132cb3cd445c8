"""The one loop that runs every algorithm, with its checkpoints and its workers."""
