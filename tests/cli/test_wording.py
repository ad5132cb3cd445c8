import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evograph.cli.lists import read_names, read_orders, read_tiers
from evograph.cli.wording import with_flags


@pytest.mark.parametrize(
    ("library", "command_line"),
    [
        ("Pass header=True.", "Pass --header."),
        ("Pass decimal=',' or decimal='.'.", 'Pass --decimal "," or --decimal ".".'),
        ("Use discrete=['a', 'b c'].", 'Use --discrete "a,b c".'),
        ("Name it in continuous=[...] to use it.", "Name it in --continuous ... to use it."),
        ("List them under discrete=.", "List them under --discrete."),
        ("Try missing_values=[-99].", "Try --missing-values -99."),
        ("Use tiers=[['a', 'b'], '*'], or not.", 'Use --tiers "a,b<*", or not.'),
        ("Give ordinal={'x': ['a', 'b']}, sorted.", 'Give --ordinal "x=a<b", sorted.'),
        ("Pass counts='$n, all'.", "Pass --counts '$n, all'."),
        ("The column 'score=high' is text.", "The column 'score=high' is text."),
    ],
)
def test_keywords_become_flags(library, command_line):
    assert with_flags(library) == command_line


NAMES = st.lists(st.text("a1 ,<=\"'$\\[]{}é", min_size=1, max_size=5), min_size=1, max_size=3)


@given(NAMES, NAMES)
def test_advice_reads_back_as_it_was_meant(first, second):
    for option, value, read in [
        ("columns", first, read_names),
        ("tiers", [first, second], read_tiers),
        ("ordinal", dict.fromkeys(first, second), read_orders),
    ]:
        flag, typed = shlex.split(with_flags(f"{option}={value!r}"))
        assert (flag, read([typed])) == (f"--{option}", value)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["a, b"], ["a", "b"]),
        (["a=low,high", "b"], {"a": ["low", "high"], "b": None}),
        (["a = low < high, b"], {"a": ["low", "high"], "b": None}),
    ],
)
def test_ways_to_type_an_order(typed, meant):
    assert read_orders(typed) == meant
