"""The command line. Nothing heavy is imported until a command runs, so that help is quick."""

from evograph.cli.app import main

__all__ = ["main"]
