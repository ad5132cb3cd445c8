"""Numba's disk cache, made so that its state can cost time but never a run."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from numba.core import caching, serialize

__all__ = ["KernelCache"]

_PLACES = caching.UserProvidedCacheLocator, caching.InTreeCacheLocator, caching.UserWideCacheLocator


class _Checked(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Keeps a checksum with the machine code, which would crash the process if it were damaged."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        content = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(content), content

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, content = stored
        return (
            super().rebuild(context, pickle.loads(content))
            if zlib.crc32(content) == checksum
            else None
        )


def _cache_in(place: type[Any]) -> type[Any]:
    """Make a kind of cache that has one place, and does not insist on writing there."""
    locator = type(place.__name__, (place,), {"from_function": classmethod(_locate)})
    storage = type("Storage", (_Checked,), {"_locator_classes": [locator]})
    return type("Cache", (caching.FunctionCache,), {"_impl_class": storage})


def _locate(kind: Any, function: Any, file: str) -> Any:
    is_unset = issubclass(kind, caching.UserProvidedCacheLocator) and not caching.config.CACHE_DIR
    return None if is_unset else kind(function, file)


_KINDS = list(map(_cache_in, _PLACES))


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Reads a kernel from any of Numba's folders, and writes it to the first that takes it."""

    def __init__(self, function: Callable[..., Any], key: str) -> None:
        self._function, self._key = function, key

    @cached_property
    def _caches(self) -> list[Any]:
        caches = []
        for kind in _KINDS:
            with suppress(OSError, RuntimeError):  # no such folder is set, or there is no source
                caches.append(kind(self._function))
        return caches

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Give the compiled kernel, or None if no folder has a sound one."""
        for cache in self._caches:
            with suppress(Exception):  # unpickling a damaged file can raise anything
                compiled = cache.load_overload(signature, context)
                # Two processes that save at once can leave one's code under the other's entry.
                if compiled is not None and compiled.signature.args == tuple(signature):
                    return compiled
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep the compiled kernel if that can be done, and clear out older sources' code."""
        for cache in self._caches:
            with suppress(OSError):
                try:
                    cache.save_overload(signature, compiled)
                except Exception:  # as for a damaged index
                    cache.flush()
                    cache.save_overload(signature, compiled)
                for path in Path(cache.cache_path).glob("*.nb[ic]"):
                    if self._key not in path.name:
                        path.unlink(missing_ok=True)
                return
