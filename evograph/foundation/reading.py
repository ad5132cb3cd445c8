"""Reading a user's file, whatever its encoding, gzipped or not."""

import gzip
import io
import os
import zlib
from pathlib import Path

from evograph.foundation.errors import EvographError, suggest

__all__ = ["MOST_BYTES", "decode", "read_bytes", "read_text"]

MOST_BYTES = 2**32


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Give a file's content, unzipped."""
    file = Path(path).expanduser()
    too_large = EvographError(f"{path} holds more than the limit of {MOST_BYTES:,} bytes.")
    try:
        if file.stat().st_size > MOST_BYTES:
            raise too_large
        content = file.read_bytes()
        if not content.startswith(b"\x1f\x8b"):
            return content
        with gzip.open(io.BytesIO(content)) as zipped, io.BytesIO() as unzipped:
            while block := zipped.read(2**22):
                if unzipped.write(block) and unzipped.tell() > MOST_BYTES:
                    raise too_large
            return unzipped.getvalue()
    except FileNotFoundError:
        hint = suggest(file.name, (other.name for other in file.parent.glob("*")))
        raise EvographError(f"The file {path} does not exist.{hint}") from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise EvographError(f"Cannot read {path}: {reason}.") from error


def decode(content: bytes) -> str:
    """Turn UTF-8, UTF-16 or cp1252 into text."""
    from bs4 import UnicodeDammit  # slow to import, and only files need it

    return UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def read_text(path: str | os.PathLike[str]) -> str:
    """Give a file's text."""
    return decode(read_bytes(path))
