import pytest

import evograph as eg


def table(tmp_path, changes, end="\n", n=100):
    rows = [
        [f"{i * 0.37 % 5:.2f}", "uvw"[i % 3], f"{i * 0.91 % 3:.2f}", "ab"[i % 2]] for i in range(n)
    ]
    for (row, column), cell in changes.items():
        rows[row][column] = cell.replace("\n", end)
    path = tmp_path / "table.csv"
    path.write_bytes(end.join(["x,f,y,g", *map(",".join, rows), ""]).encode())
    return path


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "changes",
    [
        {(30, 3): '"a'},
        {(30, 3): '"a', (80, 3): '"a'},
        {(30, 3): '"', (31, 3): '"'},
        {(30, 1): '"u', (31, 1): 'v"'},
        {(30, 2): '"1.5', (60, 2): '"2.5'},
        {(30, 0): '"1.5'},
    ],
)
def test_a_stray_quote_is_refused_by_line(tmp_path, changes, end):
    with pytest.raises(eg.EvographError, match="quote in line 32 "):
        eg.Dataset(table(tmp_path, changes, end))


def test_a_stray_quote_is_found_beyond_the_first_block(tmp_path):
    with pytest.raises(eg.EvographError, match="quote in line 150002 "):
        eg.Dataset(table(tmp_path, {(150_000, 3): '"a'}, n=160_000))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_real_line_breaks_and_inch_marks_lose_no_row(tmp_path, end):
    changes = {(30, 3): '"one, ""two""\nthree, four"', (40, 1): '5" nail', (50, 1): '"u\nv"'}
    assert eg.Dataset(table(tmp_path, changes, end)).n == 100
