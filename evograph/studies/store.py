"""A study's finished runs in an SQLite file, which a killed process leaves whole."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from evograph.foundation.errors import EvographError
from evograph.runs.definition import Record
from evograph.studies.trial import Key, Outcome

__all__ = ["Store", "open_store"]

_APPLICATION, _VERSION = int.from_bytes(b"evog"), 2
_COUNT_TABLES = "SELECT count(*) FROM sqlite_master"
_TABLES = (
    "definition (aspect TEXT, fingerprint TEXT)",
    "records (variant TEXT, problem TEXT, record TEXT)",
    "runs (variant TEXT, problem TEXT, seed INTEGER, outcome TEXT)",
)


class Store:
    """An open store.

    Attributes
    ----------
    records
        What was run, by variant and problem. A problem's own record has the variant None.
    outcomes
        The runs that had finished when it was opened.
    digests
        All that format 1 kept of its definition, by aspect.
    """

    def __init__(self, connection: sqlite3.Connection, file: Path, version: int) -> None:
        self._connection, self.file = connection, file
        rows = connection.execute("SELECT * FROM records") if version > 1 else ()
        self.records = {(variant, problem): json.loads(text) for variant, problem, text in rows}
        self.digests = dict(connection.execute("SELECT * FROM definition") if version else ())
        self.outcomes = self._read_outcomes() if version else {}

    def _read_outcomes(self) -> dict[Key, Outcome]:
        rows = self._connection.execute("SELECT variant, problem, seed, outcome FROM runs")
        return {(variant, problem, seed): json.loads(text) for variant, problem, seed, text in rows}

    def with_sound_runs(self) -> set[tuple[str, str]]:
        """Give each variant and problem that has a run which did not fail."""
        return {key[:2] for key, found in self.outcomes.items() if "error" not in found["row"]}

    def define(
        self, records: Mapping[tuple[str | None, str], Record], set_aside: list[tuple[str, str]]
    ) -> None:
        """Keep new records, after moving the runs of some variants and problems to another name."""
        execute = self._connection.execute
        execute(f"PRAGMA application_id = {_APPLICATION}")
        execute(f"PRAGMA user_version = {_VERSION}")
        for table in _TABLES:
            execute(f"CREATE TABLE IF NOT EXISTS {table}")
        taken, worth_keeping = {key[:2] for key in self.outcomes}, self.with_sound_runs()
        for variant, problem in set_aside:
            name = f"{variant} (earlier)"
            while (name, problem) in taken:
                name += "'"
            for table in ("records", "runs"):
                where = "WHERE variant = ? AND problem = ?"
                if (variant, problem) in worth_keeping:
                    execute(f"UPDATE {table} SET variant = ? {where}", (name, variant, problem))
                execute(f"DELETE FROM {table} {where}", (variant, problem))
        for key, record in records.items():
            if key not in self.records or key in set_aside:
                execute("INSERT INTO records VALUES (?, ?, ?)", (*key, json.dumps(record)))
        execute("COMMIT")
        self.outcomes = self._read_outcomes() if set_aside else self.outcomes
        # A log makes each run's commit an append that does not wait for the disk.
        execute("PRAGMA journal_mode = WAL")
        execute("PRAGMA synchronous = NORMAL")

    def add(self, key: Key, outcome: Outcome) -> None:
        """Keep a run for good. It stands in for any earlier one of that key."""
        self._connection.execute(
            "INSERT INTO runs VALUES (?, ?, ?, ?)", (*key, json.dumps(outcome, default=int))
        )


@contextmanager
def open_store(path: str | os.PathLike[str], *, to_read: bool = False) -> Iterator[Store]:
    """Open or start a store, for this process alone. Nothing changes before `Store.define`."""
    file = Path(path).expanduser().absolute()
    # Without a log beside it the file is whole, and can be read even where nothing can be written.
    mode = "?mode=rw" if Path(f"{file}-wal").exists() else "?mode=ro&immutable=1"
    address = file.as_uri() + mode * to_read
    try:
        with closing(
            sqlite3.connect(address, timeout=0, isolation_level=None, uri=True)
        ) as connection:
            if not to_read:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
                connection.execute("BEGIN EXCLUSIVE")
            (application,), (version,), (n_tables,) = (
                connection.execute(query).fetchone()
                for query in ("PRAGMA application_id", "PRAGMA user_version", _COUNT_TABLES)
            )
            if application != _APPLICATION and (n_tables or to_read):
                raise EvographError(f"Cannot use {file} as a study's store: it is another file.")
            if version > _VERSION:
                raise EvographError(
                    f"{file} is a store of version {version}, and this evograph reads up to "
                    f"version {_VERSION}. Upgrade evograph to load it."
                )
            yield Store(connection, file, version)
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        cause = "another study is using it" if busy else error
        raise EvographError(f"Cannot use {file} as a study's store: {cause}.") from error
