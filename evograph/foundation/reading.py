"""Reading a user's file, whatever its encoding, gzipped or not."""

import gzip
import io
import os
import re
import warnings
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


def to_utf8(content: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """Turn text into UTF-8 without a byte-order mark, and note an encoding that was a guess."""
    if encoding is not None:
        return _decode(content, encoding).removeprefix("\ufeff").encode()
    if content.isascii():  # which spares a large file two copies
        return content
    # Latin-1 takes any bytes, so none is ever replaced and no two words become one.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"])
    text, guess = decoded.unicode_markup or "", decoded.original_encoding or ""
    if not guess.startswith("utf"):
        word = _first_foreign_word(text)
        notes.append(
            f"The text is not UTF-8, and was read as {guess}, which gives {word!r}. If that is "
            "garbled, pass encoding= with a name such as cp1251, cp1250, shift_jis or gbk."
        )
    return text.encode()


def _first_foreign_word(text: str) -> str:
    found = re.search(r"[^\0-\x7f][\w\x80-\uffff]{0,20}", text)
    start, end = found.span() if found else (0, 0)
    return re.split(r"\W", text[max(start - 20, 0) : start])[-1] + text[start:end]


def _decode(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except LookupError, TypeError:
        raise EvographError(
            f"Unknown encoding {encoding!r}. Give one of Python's names, such as 'cp1251'."
        ) from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise EvographError(f"Line {line} is not in the encoding {encoding!r}.") from None


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """Give a file's text, with one kind of line end. Warn if its encoding was a guess."""
    content, notes = read_bytes(path), list[str]()
    try:
        text = to_utf8(content, encoding, notes).decode()
    except EvographError as error:
        raise EvographError(f"{path}: {error}") from None
    for note in notes:
        package = str(Path(__file__).parents[1])
        message = f"{path}: {note} Or save the file as UTF-8."
        warnings.warn(message, UnicodeWarning, skip_file_prefixes=(package,))
    return io.StringIO(text, newline=None).read()
