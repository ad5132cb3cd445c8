import pytest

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
        ("The column 'score=high' is text.", "The column 'score=high' is text."),
    ],
)
def test_keywords_become_flags(library, command_line):
    assert with_flags(library) == command_line
