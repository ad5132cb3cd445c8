import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.data.reading.dialects import with_doubled_quotes
from tests.cases import CASES

ROWS = "".join(f"{i * 0.37 % 5:.2f}\t{i * 0.91 % 3:.2f}\t{i * i % 7}.5\n" for i in range(12))
GARDEN = ("sun", "soil", "crop")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        file = tmp_path / "table.txt"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return eg.Dataset(file, **options)

    return read


def levels(dataset, name):
    return dataset.levels[dataset.names.index(name)]


@pytest.mark.parametrize("header", [None, True])
def test_names_between_spaces_above_rows_of_tabs(header):
    dataset = eg.Dataset(CASES / "header_spaces_rows_tabs.txt", header=header)
    assert (dataset.columns, dataset.n, dataset.notes) == (GARDEN, 12, ())


@pytest.mark.parametrize(
    "text",
    [
        "sun,soil,crop\n" + ROWS,
        "sun soil\tcrop\n" + ROWS,
        '"sun"  "soil" "crop"\n' + ROWS.replace("\t", ";"),
        "A small trial\nsun\tsoil\tcrop\n" + ROWS,
        "sun\tsoil\tcrop\n" + ROWS.replace("\t", " ", 3),
        '// a "trial\n//x\ty\tz\nsun\tsoil\tcrop\n' + ROWS + "  // the end",
        "/data\nsun\tsoil\tcrop\n" + ROWS + "\n/Knowledge\naddtemporal\n1 sun\n2 soil crop\n",
        "/variables\nsun: Continuous\n\n/data\nsun\tsoil\tcrop\n" + ROWS,
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_mixed_separators_comments_and_sections(read, text, end):
    plain = read("sun\tsoil\tcrop\n" + ROWS).fingerprint
    assert read(text.replace("\n", end)).fingerprint == plain


def test_a_row_that_is_commented_out(read):
    dataset = eg.Dataset(CASES / "data_commented_out_row.txt")
    assert (dataset.n, levels(dataset, "sun")) == (12, ("hi", "lo"))
    assert "Skipped 1 comment line" in dataset.notes[0]
    with pytest.raises(eg.EvographError, match=r"'1\.o' in row 15"):
        read("// note\nsun\tsoil\tcrop\n" + ROWS + "1.o\t2\t3\n")


def test_slashes_that_are_no_comment(read):
    assert read("share,x\n" + "".join(f"//{'uv'[i % 2]},{i}.5\n" for i in range(9))).n == 9
    assert levels(read('g,x\nu,1.5\n"v\n//w",2.5\nu,4\n'), "g") == ("u", "v //w")


def test_quotes_as_r_escapes_them():
    dataset = eg.Dataset(CASES / "r_escaped_quote.txt")
    assert (dataset.columns, dataset.n) == (("pipe", "x", "y"), 12)
    assert levels(dataset, "pipe") == ('2" wide', "plain")


@given(st.lists(st.text('ab" ', max_size=5).map("x{}y".format), min_size=1, max_size=3), st.data())
def test_either_way_of_quoting_gives_the_cells(cells, data):
    separator = data.draw(st.sampled_from(",\t "))
    for escape, last in (('\\"', "z"), ('""', "C:\\")):
        line = separator.join(f'"{cell.replace('"', escape)}"' for cell in [*cells, last])
        respelled = with_doubled_quotes(line.encode()).decode()
        assert next(csv.reader([respelled], delimiter=separator)) == [*cells, last]


def test_a_declared_category_keeps_its_text(read):
    dataset = eg.Dataset(CASES / "codes_small.csv", discrete=["item"])
    assert levels(dataset, "item") == ("1.1", "1.10", "1.2", "1.20", "2.1", "2.10", "2.2", "2.20")
    text = "a;b;c\n" + "010;2;1.100\n9;10;1.1\n007;2;987\n" * 9 + "-99;.;1.1\n"
    dataset = read(text, discrete=["a", "b", "c"], missing_values=[-99]).complete()
    assert dataset.n == 27
    assert [levels(dataset, name) for name in "abc"] == [
        ("007", "9", "010"),
        (2, 10),
        ("1.1", "1.100", "987"),
    ]
    long = ["9007199254740992", "9007199254740993"]
    assert levels(eg.Dataset({"key": long * 3}, discrete=["key"]), "key") == tuple(long)


def test_a_hidden_sheet_is_read_only_by_name():
    file = CASES / "hidden_sheet.xlsx"
    assert eg.Dataset(file).n == eg.Dataset(file, sheet=0).n == 40
    sizes = {name: len(sheet) for name, sheet in pd.read_excel(file, None).items()}
    hidden = max(sizes, key=sizes.get)
    assert eg.Dataset(file, sheet=hidden).n == sizes[hidden] > 40


def test_a_guessed_encoding_is_named_with_the_option():
    (note,) = eg.Dataset(CASES / "cp1251.csv").notes
    assert all(part in note for part in ("cp1252", "'âîçðàñò'", "encoding="))
    dataset = eg.Dataset(CASES / "cp1251.csv", encoding="cp1251")
    assert (dataset.columns[0], dataset.notes) == ("возраст", ())
    assert dataset.options == {"encoding": "cp1251"}


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1250", "šířka"), ("shift_jis", "表示、ポ"), ("gbk", "年龄"), ("utf-16-le", "size")],
)
@pytest.mark.parametrize("rest", ["\tb\tc\n" + ROWS, " b\n1\n.5 1\n"], ids=["rows", "matrix"])
def test_other_encodings(read, encoding, name, rest):
    content = ("80\n" * rest.startswith(" ") + name + rest).encode(encoding)
    assert read(content, encoding=encoding).columns[0] == name
    if not name.isascii():
        assert "encoding=" in read(content).notes[0]


def test_a_wrong_encoding_is_refused(read):
    with pytest.raises(eg.EvographError, match="Line 2 is not in the encoding 'utf-8'"):
        read("a,b\né,1\n".encode("cp1252"), encoding="utf-8")
    with pytest.raises(eg.EvographError, match="Unknown encoding 'russian'"):
        read("a,b\n", encoding="russian")


@pytest.mark.parametrize(
    "content",
    [
        (CASES / "cov_capital.txt").read_text(),
        (CASES / "cov_then_knowledge.txt").read_text(),
        '// a trial\n/COVARIANCE\n// n\n80\n"sun" "soil" "crop"\n1\n// soil\n.4 1\n.2\t.5\t1\n',
        '80,,\n"sun", "soil", "crop"\n1,,\n"0.4",1,\n.2,.5,1\n',
        "80\nsun\tsoil\tcrop\t\n1 0,4 0,2\n0,4 1 0,5\n0,2 0,5 1\n",
    ],
)
def test_tetrads_covariances(read, content):
    dataset = read(content)
    assert (dataset.n, dataset.columns, dataset.has_rows) == (80, GARDEN, False)
    order = [dataset.names.index(name) for name in GARDEN]
    assert dataset.correlation[np.ix_(order, order)][2] == pytest.approx([0.2, 0.5, 1])


def test_covariances_with_odd_names_or_a_missing_part(read):
    assert read('9\n"a, b" "c d"\n1\n.5 1\n').columns == ("a, b", "c d")
    assert read("/covariance\n9\n2001 2002\n1\n.5 1\n").columns == ("2001", "2002")
    with pytest.raises(eg.EvographError, match="should be followed by n"):
        read("/covariance\na b\n1\n.5 1\n")
