"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evograph.foundation.errors import EvographError

__all__ = ["write_atomically", "writing"]


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Report a fault of the system, in a library's scratch file too, as one in writing ``path``."""
    try:
        yield
    except OSError as error:
        raise EvographError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace the file at ``path`` in one step. Text is written as UTF-8."""
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    with writing(path):
        try:
            with draft.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            if draft.exists():
                draft.unlink()
