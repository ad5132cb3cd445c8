"""The library's advice, reworded for the command line."""

import ast
import re
import shlex

from evograph.cli.lists import spell

__all__ = ["with_flags", "without_python"]

_OPTIONS = (
    "algorithm|columns|continuous|copies|counts|decimal|decomposable|discrete|encoding|exclude|"
    "family|format|genome|header|islands|max_parents|missing|missing_values|n_jobs|ordinal|penalty|"
    "roots|score|sheet|sinks|tiers|time_limit"
)
_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_PLAIN = r"""[^\[\]{}'"]"""
_LIST = rf"\[(?:{_TEXT}|{_PLAIN})*\]"
_NESTED = rf"[\[{{](?:{_LIST}|{_TEXT}|{_PLAIN})*[\]}}]"
_KEYWORD = re.compile(
    rf"""(?<![\w'"`-])({_OPTIONS})=({_NESTED}|{_TEXT}|\.\.\.|[\w-]+(?:\.\d+)?)?"""
)

# A printed result also holds the user's names, so only these whole phrases of it are replaced.
_PHRASES = {
    "eg.Knowledge(roots=, sinks=, tiers=), or --roots": "--roots",
    "See result.reading.discounted.": "The page that --report writes lists them.",
    "eg.Tempering can sample": "In Python, eg.Tempering can sample",
}


def with_flags(message: str) -> str:
    """Spell keyword arguments as the flags that stand for them, quoted for a shell.

    Examples
    --------
    >>> with_flags('Pass counts=False, missing="drop" or discrete=[].')
    'Pass --no-counts, --missing drop or --discrete "".'
    """
    return _KEYWORD.sub(_flag, message)


def without_python(printed: str) -> str:
    """Replace the advice in a printed result that only a Python user could follow."""
    for python, flags in _PHRASES.items():
        printed = printed.replace(python, flags)
    return printed


def _flag(match: re.Match[str]) -> str:
    name, source = match[1].replace("_", "-"), match[2]
    if source in (None, "True", "False"):
        return f"--{'no-' * (source == 'False')}{name}"
    if source in ("...", "[...]"):
        return f"--{name} ..."
    try:
        value = ast.literal_eval(source)
    except ValueError, SyntaxError:  # a placeholder, or a name that is no literal
        return f"--{name} {source}"
    text = spell(value) if isinstance(value, list | dict) else str(value)
    if re.fullmatch(r"[\w.,-]*\w[\w.,-]*", text):
        return f"--{name} {text}"
    return f"--{name} " + (shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"')
