"""A cache of bounded size, for values that can always be worked out again."""

from collections.abc import Hashable
from typing import Any

__all__ = ["Cache"]

_CACHE_BYTES = 1 << 25
_ENTRY_BYTES = 250


class Cache[Value](dict[Hashable, Value]):
    """A dictionary that starts afresh when it is full, and is empty when unpickled."""

    _used = 0

    def keep(self, key: Hashable, value: Value, size: int) -> Value:
        """Store and return a value whose entry takes ``size`` bytes more than a small one."""
        self._used += size + _ENTRY_BYTES
        if self._used > _CACHE_BYTES:
            self.clear()
            self._used = size
        self[key] = value
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()
