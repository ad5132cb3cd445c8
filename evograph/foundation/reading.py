"""Reading a user's file, whatever its encoding, gzipped or not."""

import gzip
import io
import os
import zlib
from pathlib import Path

lazy from bs4 import UnicodeDammit

from evograph.foundation.errors import EvographError, suggest

__all__ = ["MOST_BYTES", "read_bytes", "read_text", "to_utf8"]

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


def to_utf8(content: bytes) -> bytes:
    """Turn UTF-8, UTF-16 or cp1252 into UTF-8 without a byte-order mark."""
    if content.isascii():  # which spares a large file two copies
        return content

    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    return text.encode()


def read_text(path: str | os.PathLike[str]) -> str:
    """Give a file's text, with one kind of line end."""
    return io.StringIO(to_utf8(read_bytes(path)).decode(), newline=None).read()
