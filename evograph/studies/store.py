"""A study's finished runs in an SQLite file, which a killed process leaves whole."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from evograph.foundation.errors import EvographError
from evograph.runs.fingerprint import check_same
from evograph.studies.trial import Key, Outcome

__all__ = ["Store", "open_store"]

_APPLICATION, _VERSION = int.from_bytes(b"evog"), 1


class Store:
    """An open store."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def outcomes(self) -> dict[Key, Outcome]:
        """Give the runs that have finished."""
        rows = self._connection.execute("SELECT variant, problem, seed, outcome FROM runs")
        return {(variant, problem, seed): json.loads(text) for variant, problem, seed, text in rows}

    def add(self, key: Key, outcome: Outcome) -> None:
        """Keep a run for good."""
        self._connection.execute(
            "INSERT INTO runs VALUES (?, ?, ?, ?)", (*key, json.dumps(outcome, default=int))
        )


@contextmanager
def open_store(path: str | os.PathLike[str], definition: Mapping[str, str]) -> Iterator[Store]:
    """Open or start the store of the study with these fingerprints, for this process alone."""
    file = Path(path).expanduser().absolute()
    try:
        with closing(sqlite3.connect(file, timeout=0, isolation_level=None)) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                _check(connection, definition, file)
            else:
                _create(connection, definition)
            connection.execute("COMMIT")
            # A log makes each run's commit an append that does not wait for the disk.
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            yield Store(connection)
    except sqlite3.DatabaseError as error:
        busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        cause = "another study is using it" if busy else error
        raise EvographError(f"Cannot use {file} as a study's store: {cause}.") from error


def _create(connection: sqlite3.Connection, definition: Mapping[str, str]) -> None:
    connection.execute(f"PRAGMA application_id = {_APPLICATION}")
    connection.execute(f"PRAGMA user_version = {_VERSION}")
    connection.execute("CREATE TABLE definition (aspect TEXT, fingerprint TEXT)")
    connection.executemany("INSERT INTO definition VALUES (?, ?)", definition.items())
    connection.execute("CREATE TABLE runs (variant TEXT, problem TEXT, seed INTEGER, outcome TEXT)")


def _check(connection: sqlite3.Connection, definition: Mapping[str, str], file: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone() != (_APPLICATION,):
        raise EvographError(f"Cannot use {file} as a study's store: it is another database.")
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) != _VERSION:
        raise EvographError(
            f"{file} is a store of version {version}, and this evograph reads version {_VERSION}."
        )
    stored = dict(connection.execute("SELECT aspect, fingerprint FROM definition"))
    check_same(stored, definition, f"The store {file}")
