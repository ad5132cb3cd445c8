import gzip

import numpy as np
import pandas as pd
import pytest

import evograph as eg
from evograph.foundation import reading
from tests.reference import REFERENCE, needs_reference

RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "größe": RNG.normal(1500, 900, 40).round(2),
        "pain level": RNG.choice(["None", "très fort", "mild, at night"], 40),
        "dose": RNG.normal(size=40).round(3),
        "ward": RNG.integers(1, 4, 40),
    }
)
CSV = CLEAN.to_csv(index=False)
SEMICOLONS = CLEAN.to_csv(index=False, sep=";", decimal=",")
SPACES = CLEAN.to_csv(index=False, sep=" ")
GROUPED = CLEAN.assign(größe=CLEAN["größe"].map("{:,.2f}".format)).to_csv(index=False, sep=";")
SPELLINGS = {
    "plain": CSV,
    "gzip": gzip.compress(CSV.encode()),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "cp1252 semicolons": SEMICOLONS.encode("cp1252"),
    "thousands": GROUPED,
    "german thousands": GROUPED.translate(str.maketrans(",.", ".,")).replace("mild.", "mild,"),
    "spaces": SPACES,
    "aligned": SPACES.replace(" ", "   ").replace("\n", " \n  ").replace("   level", " level"),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "title": "Trial 7, spring\n\n" + CSV,
    "title of three words": "A small trial\n" + SPACES,
    "padded title": "Trial;;;\nExported;today;;\n;;;\n" + SEMICOLONS,
    "empty rows": "\n" + CSV.replace("\n", "\n\n,,,\n \n", 3) + ",,,\n\n",
    "footnote": CSV + "\nSource: the ward\n",
    "stray spaces": SEMICOLONS.replace(";", " ; "),
    "spaces before quotes": CSV.replace(',"', ', "'),
    "trailing separator": SEMICOLONS.replace("\n", ";\n"),
    "pandas index": CLEAN.to_csv(),
    "R row names": CLEAN.to_csv(sep=" ", index_label=False),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        file = tmp_path / "table.txt"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return eg.Dataset(file, **options)

    return read


def assert_clean(dataset):
    assert dataset.columns == tuple(CLEAN)
    assert dataset.fingerprint == eg.Dataset(CLEAN).fingerprint


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_table(read, spelling):
    assert_clean(read(SPELLINGS[spelling]))


def test_parquet(read):
    assert_clean(read(CLEAN.to_parquet()))


def test_a_workbook_with_its_table_on_a_later_sheet(tmp_path):
    file = tmp_path / "book.xlsx"
    with pd.ExcelWriter(file) as book:
        pd.DataFrame({"About": ["a trial"]}).to_excel(book, sheet_name="notes", index=False)
        CLEAN.to_excel(book, sheet_name="data", startrow=2, startcol=1)
    assert_clean(eg.Dataset(file))
    with pd.ExcelWriter(file, mode="a") as book:
        CLEAN.head(30).to_excel(book, sheet_name="more", index=False)
    with pytest.raises(eg.EvographError, match="'data', 'more' all hold tables"):
        eg.Dataset(file)
    assert eg.Dataset(file, sheet="more").n == eg.Dataset(file, sheet=2).n == 30


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "empty"),
        ("Title\n\na,b\n1.5,2\n\n2.5,3\n3.o,5\n4.5,1\n", "'a' has '3.o' in row 7"),
        ("a,b\n1.5,2\ninf,3\n2.5,7\n", "'a' has an infinite value in row 3"),
        ("a,b\n1.5,2\n2.5,3,4\n3.5,4\n5.5,1\n", "Row 3 has 3 cells"),
        ("a,b,c\n1.5,2,1\n2.5,3,4\n3.5,4,2\n5.5,1", "Row 5 has 2 cells"),
        ("a,a\n1.5,2\n2.5,3\n", "More than one column is called 'a'"),
        ("a;b\n2,500;1\n1,250;5\n900;3\n", "'a' has '1,250' in row 3.*decimal="),
        ("a;b\n2.500;1\n1.250;5\n900;3\n", "'a' has '2.500'.*decimal="),
        ("9\na b\n1\n.5 1 3\n", "covariances of 'b' should be 2 numbers"),
        (b"\x89PNG\0\0\0", "not a table"),
        (b"PK\x03\x04broken", "workbook"),
        (b"PAR1\0broken", "Parquet"),
        (gzip.compress(CSV.encode())[:-20], "Cannot read"),
        (",".join(f"x{j}" for j in range(10_001)) + "\n" + "1," * 10_000 + "1", "limit is 10,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(eg.EvographError, match=message):
        read(content)


def test_a_missing_file_and_one_that_unzips_past_the_limit(read, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MOST_BYTES", 1000)
    with pytest.raises(eg.EvographError, match="limit of 1,000 bytes"):
        read(gzip.compress(b"1,2\n" * 1000))
    with pytest.raises(eg.EvographError, match=r"does not exist\. Did you mean 'table\.txt'"):
        eg.Dataset(tmp_path / "tabel.txt")


@pytest.mark.parametrize(("mark", "total"), [(",", 903.75), (".", 4650)])
def test_the_decimal_option_settles_doubt(read, mark, total):
    dataset = read("a;b\n2,500;1\n1,250;5\n900;3\n", decimal=mark)
    assert dataset.to_frame()["a"].sum() == pytest.approx(total)


@pytest.mark.parametrize(
    ("content", "columns", "n"),
    [
        ("x\n1,5\n2,25\n3,5\n", ("x",), 3),
        ("city\nNew York\nSan Diego\nNew York\n", ("city",), 3),
        ("0,1\n1.5,2\n2.5,7\n3.1,3\n", ("0", "1"), 3),
        ("30,4\n1.5,2\n2.5,7\n3.1,3\n", ("30", "4"), 3),
        ("My data, spring\np,q\n" + "u,v\nv,v\nu,u\n" * 9, "pq", 27),
        ("1.5,2\n2.5,7\n3.1,3\n", ("X1", "X2"), 3),
        ("who,x\na,1.5\nb,2.5\na,4\nTotal,8\n", ("who", "x"), 3),
        ("x\ty\n" + "".join(f"{i}.5\t{i % 3}\n" for i in range(20)) + "*\t1\n.5\tNA\n", "xy", 20),
        ("g,x\n" + "".join(f"{'uv'[i % 2]},{i}.5\n" for i in range(20)) + "NA,1\n", "gx", 20),
        ("g,x\n" + "".join(f"{['NA', 'EU'][i % 2]},{i}.5\n" for i in range(20)), "gx", 20),
    ],
)
def test_small_and_odd_tables(read, content, columns, n):
    dataset = read(content).complete()
    assert (dataset.columns, dataset.n) == (tuple(columns), n)


def test_a_covariance_file(read):
    dataset = read("10\nA  B\n4.0\n -.60 1\n")
    assert (dataset.n, dataset.has_rows, dataset.correlation[0, 1]) == (
        10,
        False,
        pytest.approx(-0.3),
    )


@needs_reference
@pytest.mark.parametrize(
    ("file", "n", "discrete", "continuous"),
    [
        ("dag/data/tetrad/abalone.mixed.maximum.3.txt", 4177, 1, 8),
        ("dag/data/tetrad/airfoil-self-noise.continuous.txt", 1503, 0, 6),
        ("dag/data/tetrad/crx.data.mixed.maximum.14.txt", 653, 10, 6),
        ("dag/data/tetrad/cites.cov.txt", 164, 0, 7),
        ("dag/data/tetrad/dropouts.cov.txt", 159, 0, 8),
        ("dag/data/tetrad/lead.cov.txt", 221, 0, 7),
        ("dag/data/tetrad/spartina.cov.txt", 45, 0, 15),
        ("dag/data/sachs_observational.csv", 853, 0, 11),
        ("dag/data/coronary.csv", 1841, 6, 0),
        ("dag/data/marks.csv", 88, 0, 5),
        ("dag/samples/hailfinder_5000.csv.gz", 5000, 56, 0),
        ("undirected/data/mathmark_first4.csv", 4, 0, 5),
        ("undirected/data/rats.csv", 24, 2, 2),
        ("undirected/data/reinis.csv", 1841, 6, 0),
        ("undirected/data/sim_binary_20.csv", 10000, 20, 0),
    ],
)
def test_reference_files(file, n, discrete, continuous):
    dataset = eg.Dataset(REFERENCE / file).complete()
    assert (dataset.n, dataset.n_discrete, len(dataset.means)) == (n, discrete, continuous)


@pytest.mark.parametrize(("late", "kind"), [("2.5", "continuous"), (" NA ", "discrete")])
def test_a_cell_far_down_that_does_not_fit_the_first_ones(read, late, kind):
    rows = "".join(f"{i % 3},{'uvw'[i // 1000 % 3]}\n" for i in range(600_000))
    dataset = read(f"k,g\n{rows}{late},z\n")
    assert dataset.describe() == {"k": kind, "g": "discrete"}
    assert dataset.to_frame()["g"].iloc[[0, 1000, 599_999]].tolist() == ["u", "v", "w"]
