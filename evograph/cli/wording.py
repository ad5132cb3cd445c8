"""The library's advice, reworded for the command line."""

import re

__all__ = ["with_flags"]

_OPTIONS = (
    "algorithm|columns|continuous|copies|counts|decimal|decomposable|discrete|encoding|family|format|"
    "genome|header|islands|max_parents|missing|missing_values|n_jobs|penalty|score|sheet|time_limit"
)
_KEYWORD = re.compile(
    rf"""(?<![\w'"`-])({_OPTIONS})=(\[[^\]]*\]|"[^"]*"|'[^']*'|\.\.\.|[\w-]+(?:\.\d+)?)?"""
)


def with_flags(message: str) -> str:
    """Spell keyword arguments as the flags that stand for them.

    Examples
    --------
    >>> with_flags('Pass counts=False, missing="drop" or discrete=[].')
    'Pass --no-counts, --missing drop or --discrete "".'
    """
    return _KEYWORD.sub(_flag, message)


def _flag(match: re.Match[str]) -> str:
    name, value = match[1].replace("_", "-"), match[2]
    if value in (None, "True", "False"):
        return f"--{'no-' * (value == 'False')}{name}"
    items = [item.strip(" '\"") for item in re.findall(r"""'[^']*'|"[^"]*"|[^,\[\] ]+""", value)]
    text = ",".join(items)
    return (
        f"--{name} {text}"
        if re.fullmatch(r"[\w.,-]*\w[\w.,-]*|\.{3}", text)
        else f'--{name} "{text}"'
    )
