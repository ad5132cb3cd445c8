import csv
import io
import shutil
import subprocess
from itertools import combinations, pairwise

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evograph as eg
from evograph.graphs.formats import FORMATS, graph_to_text, read_graph, write_graph
from evograph.graphs.kinds.forms import EDGE_KINDS, FORMS
from tests.reference import REFERENCE, needs_reference

GENERAL = [name for name in FORMATS if name not in ("bnlearn", "lavaan")]
DAG = eg.Graph("abcde", [("a", "c"), ("b", "c"), ("a", "d")])
PATTERN = eg.to_pattern(DAG)
PAG = eg.Graph("abcdef", ["de"], bidirected=["cd"], circle_arrows=["bc"], circles=["ab"])
AWKWARD = ["<b>", 'a"b', "=1+1", "'=x", "two words", "größe", "a,b;c", "a\\nb", "&lt;", "node", "7"]
AWKWARD_GRAPH = eg.Graph(AWKWARD, pairwise(AWKWARD[:6]), [AWKWARD[6:8]])


@pytest.mark.parametrize("format", GENERAL)
@pytest.mark.parametrize(
    "graph",
    [DAG, PATTERN, eg.Graph("abc", undirected=["ab"]), eg.Graph("a"), eg.Graph("ab", ["ab"])],
)
def test_round_trip_by_ending(tmp_path, format, graph):
    file = tmp_path / f"graph{FORMATS[format].endings[0]}"
    write_graph(graph, file)
    assert read_graph(file) == graph


@st.composite
def graphs(draw):
    kind = draw(st.sampled_from(list(FORMS)))
    nodes = draw(st.permutations(["a", "b", "o", "x1", "tail", "to"]))[: draw(st.integers(1, 5))]
    pairs = {name: [] for name in (*EDGE_KINDS, None)}
    for pair in combinations(nodes, 2):
        pairs[draw(st.sampled_from([None, *FORMS[kind].edge_kinds]))].append(pair)
    arcs, links, both, half, circles, _ = pairs.values()
    others = {"bidirected": both, "circle_arrows": half, "circles": circles}
    return eg.Graph(sorted(nodes), arcs, links, **others, kind=kind)


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=40)
@given(graph=graphs())
def test_any_graph_comes_back_by_content_or_is_refused(tmp_path_factory, format, graph):
    file = tmp_path_factory.getbasetemp() / "any.txt"
    held = {"bnlearn": {"directed"}, "lavaan": {"directed", "bidirected"}}.get(format, EDGE_KINDS)
    if any(kind not in held for *_, kind in graph.edge_list()):
        with pytest.raises(eg.EvographError, match=f"The {format} format cannot hold the .* edge"):
            graph_to_text(graph, format)
        return
    file.write_text(graph_to_text(graph, format))
    read = read_graph(file)
    assert (set(read.nodes), read.marks()) == (set(graph.nodes), graph.marks())
    assert read.kind == graph.kind or format in ("bnlearn", "lavaan", "text")


@pytest.mark.parametrize("format", ["edges", "adjacency", "dot", "gml", "graphml"])
def test_awkward_names_survive(tmp_path, format):
    write_graph(AWKWARD_GRAPH, tmp_path / "graph", format)
    assert read_graph(tmp_path / "graph", format) == AWKWARD_GRAPH


@pytest.mark.parametrize("format", ["edges", "adjacency"])
def test_no_cell_is_a_formula(format):
    cells = [
        c for row in csv.reader(io.StringIO(graph_to_text(AWKWARD_GRAPH, format))) for c in row
    ]
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("tetrad", "two words"),
        ("tetrad", "a;b"),
        ("dot", "ends\\"),
        ("edges", "padded "),
        ("bnlearn", "a:b"),
        ("lavaan", "two words"),
        ("lavaan", "NA"),
        ("lavaan", "NA_real_"),
        ("lavaan", "..1"),
        ("dagitty", 'a"b'),
        ("dagitty", "node"),
        ("dagitty", "graph"),
        ("dagitty", "constructor"),
        ("text", "a -> b"),
    ],
)
def test_a_name_that_would_not_survive_is_refused(format, name):
    with pytest.raises(eg.EvographError, match="cannot hold") as refusal:
        graph_to_text(eg.Graph(directed=[("fine", name)]), format)
    assert repr(name) in str(refusal.value)
    assert "fine" not in str(refusal.value)


@given(st.lists(st.text('ab"\\ &<é-', min_size=1, max_size=4), min_size=3, max_size=3, unique=True))
def test_graphviz_reads_whatever_is_written(names):
    pygraphviz = pytest.importorskip("pygraphviz")
    a, b, c = names = [name + "z" for name in names]
    try:
        text = graph_to_text(eg.Graph(names, [(a, b)], [(b, c)]), "dot")
    except eg.EvographError:
        assert any('\\"' in name for name in names)
        return
    parsed = pygraphviz.AGraph(string=text)  # its edges live only as long as it does
    edges = parsed.edges()
    assert {(*map(str, e), e.attr["dir"] or "") for e in edges} == {(a, b, ""), (b, c, "none")}


def test_networkx_and_pandas_read_the_files():
    assert set(nx.parse_gml(graph_to_text(DAG, "gml")).edges) == set(DAG.directed)
    matrix = pd.read_csv(io.StringIO(graph_to_text(PATTERN, "adjacency")), index_col=0)
    assert nx.from_pandas_adjacency(matrix, nx.DiGraph).edges == PATTERN.to_networkx().edges


@pytest.mark.parametrize("graph", [PATTERN, PAG, eg.Graph("abc", ["ab"], kind="pdag")])
def test_causal_learn_reads_and_writes_the_tetrad_graph(tmp_path, graph):
    reader = pytest.importorskip("causallearn.utils.TXT2GeneralGraph")
    write_graph(graph, tmp_path / "ours.txt")
    (tmp_path / "theirs.txt").write_text(str(reader.txt2generalgraph(str(tmp_path / "ours.txt"))))
    assert read_graph(tmp_path / "theirs.txt").marks() == graph.marks()


def test_causal_learn_draws_the_same_marks(tmp_path):
    reader = pytest.importorskip("causallearn.utils.TXT2GeneralGraph")
    drawer = pytest.importorskip("causallearn.utils.GraphUtils").GraphUtils
    write_graph(PAG, tmp_path / "ours.txt")
    drawn = drawer.to_pydot(reader.txt2generalgraph(str(tmp_path / "ours.txt")))
    (tmp_path / "theirs.dot").write_text(drawn.to_string())
    assert read_graph(tmp_path / "theirs.dot") == PAG


def test_pgmpy_reads_dagitty_and_lavaan():
    base = pytest.importorskip("pgmpy.base")
    read = base.DAG.from_dagitty(graph_to_text(DAG, "dagitty"))
    assert (set(read.nodes), set(read.edges)) == (set(DAG.nodes), set(DAG.directed))
    chain = eg.Graph(directed=["ab", "bc", "ac"])
    assert set(base.DAG.from_lavaan(graph_to_text(chain, "lavaan")).edges) == set(chain.directed)


def test_models_for_r():
    assert graph_to_text(DAG, "bnlearn") == "[a][b][c|a:b][d|a][e]"
    assert graph_to_text(DAG, "lavaan").splitlines() == [
        *("c ~ a + b", "d ~ a", "a ~~ a", "b ~~ b", "e ~~ e"),
        *("a ~~ 0*b + 0*e", "b ~~ 0*e", "c ~~ 0*d"),
    ]
    assert graph_to_text(PATTERN, "dagitty").startswith("pdag {")
    assert '"a" -- "d"' in graph_to_text(PATTERN, "dagitty")
    for format in ("bnlearn", "lavaan"):
        with pytest.raises(eg.EvographError, match="undirected edge"):
            graph_to_text(PATTERN, format)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.csv", '"","from","to"\n"1","a","c"\n"2","b","c"\n"3","a","d"\n"4","d","a"\n'),
        (
            "title.csv",
            "My graph;;\r\n\r\nSource;Target;Kind\r\na; c;\r\nb;c;\r\na;d;undirected\r\n",
        ),
        ("printed.txt", "a -> c\nb -> c\na -- d\n"),
        ("bare.tsv", "a\tc\nb\tc\na\td\nd\ta\n"),
        ("matrix.csv", ",a,b,c,d\nb,0,0,.5,0\na,0,0,1,1\nc,,,,\nd,1,0,0,0\n"),
        ("unlabelled.csv", "a,b,c,d\n0,0,1,1\n0,0,1,0\n0,0,0,0\n1,0,0,0\n"),
        ("g.gv", "strict digraph G { rankdir=LR; {a b} -> c:n // x\n edge [dir=none] a -> d }"),
        ("g.dot", "digraph { a,b -> c [label=<<i>w</i>>]; subgraph s { d -> a [dir=none] } }"),
    ],
)
def test_other_programs_files(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode("utf-16"))
    assert read_graph(tmp_path / name) == eg.Graph("abcd", ["ac", "bc"], ["ad"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.txt", "Graph Nodes:\na;b\n\nGraph Edges:\n1. a --o b\n", "a tail and a circle"),
        ("g.csv", "a,b\nb,c\nc,a\n", "cycle"),
        ("g.csv", "", "empty"),
        ("g.csv", "a,b,c\n0\n1,0\n1,1,0\n", "not a source"),
        ("g.csv", ",a,b\na,0,-1\nb,1,0\n", "differ"),
        ("g.dot", "digraph { a -> ", "the end"),
        ("g.gml", "graph [", "not valid GML"),
        ("g.lav", "f =~ a + b", "observed variables"),
        ("g.xyz", "a,b", "Choose from"),
    ],
)
def test_faults_are_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(eg.EvographError, match=message):
        read_graph(tmp_path / name)


@needs_reference
def test_the_two_spellings_of_the_sachs_graph():
    tetrad = read_graph(REFERENCE / "dag/data/tetrad/sachs.2005.ground.truth.graph.txt")
    edges = read_graph(REFERENCE / "dag/data/sachs_consensus_20.csv")
    lowered = {tuple(end.lower().replace("plcg", "plc") for end in e) for e in edges.directed}
    assert lowered == set(tetrad.directed)


R_SCRIPT = """
arrows <- function(from, to) cat(sort(paste0(from, to)), "\\n")
text <- function(file) paste(readLines(file, warn = FALSE), collapse = "\\n")
with(dagitty::edges(dagitty::dagitty(text("pattern.dagitty"))), arrows(v, paste0(e, w)))
with(data.frame(bnlearn::arcs(bnlearn::model2network(text("dag.bnlearn")))), arrows(from, to))
writeLines(as.character(dagitty::dagitty(text("pag.dagitty"))), "theirs.dagitty")
model <- lavaan::sem(text("dag.lav"), read.csv("table.csv"), fixed.x = FALSE)
cat(lavaan::fitMeasures(model, c("logl", "df")))
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_reads_its_formats(tmp_path):
    def r(script):
        return subprocess.run(
            ["Rscript", "-e", script], cwd=tmp_path, capture_output=True, text=True
        )

    if r("library(dagitty); library(bnlearn); library(lavaan)").returncode:
        pytest.skip("needs R's dagitty, bnlearn and lavaan")
    table = eg.simulate_linear(DAG, 200)
    table.to_csv(tmp_path / "table.csv", index=False)
    PATTERN.write(tmp_path / "pattern.dagitty")
    PAG.write(tmp_path / "pag.dagitty")
    DAG.write(tmp_path / "dag.bnlearn")
    DAG.write(tmp_path / "dag.lav")
    (tmp_path / "script.R").write_text(R_SCRIPT)
    pattern, dag, measures = map(str.split, r('source("script.R")').stdout.splitlines())
    assert (set(pattern), dag) == ({"a->c", "b->c", "a--d"}, ["ac", "ad", "bc"])
    assert read_graph(tmp_path / "theirs.dagitty") == PAG
    model = eg.fit(table, DAG)
    assert list(map(float, measures)) == pytest.approx([model.loglik, model.df])
