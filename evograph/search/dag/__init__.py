"""The search for a DAG, over orders of its nodes."""
