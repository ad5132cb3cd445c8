"""Graphs that other programs wrote, that people typed, or that evograph printed."""

from pathlib import Path

import networkx as nx
import pytest

import evograph as eg
from tests.cases import CASES

GARDEN = "rain -> wet\nhose -> wet"
SAVED = Path(__file__).parents[1] / "stored" / "result_version_1.json"


@pytest.fixture
def read(tmp_path):
    def read(text, name="graph.txt", **options):
        (tmp_path / name).write_text(text)
        return eg.read_graph(tmp_path / name, **options)

    return read


def lines(graph):
    return set(str(graph).splitlines())


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("r_edges_write_table.txt", GARDEN),
        ("dagitty_in_txt.txt", GARDEN),
        ("bnlearn_in_txt.txt", GARDEN),
        ("edges_V1.csv", GARDEN),
        ("edges_zero_weight.csv", GARDEN),
        ("causallearn_export.dot", GARDEN),
        ("igraph_export.gml", GARDEN),
        ("arrow_tight.txt", "a -> b\nb -> c"),
        ("dot_tail_only.dot", "b -> a"),
        ("g.graphml", "a -> b"),
        ("adj_unlabelled.csv", "0 -> 1\n1 -> 2"),
    ],
)
def test_cases(name, printed):
    assert lines(eg.read_graph(CASES / name)) == lines(printed)


def test_a_matrix_without_labels_takes_the_names_in_order(read):
    file = CASES / "adj_unlabelled.csv"
    assert eg.read_graph(file, names="cab") == eg.Graph(directed=["ca", "ab"])
    assert read("0 0 1\n0 0 0\n1 0 0", names="abc") == eg.Graph("abc", undirected=["ac"])
    with pytest.raises(eg.EvographError, match="3 rows, but there are 2 names"):
        eg.read_graph(file, names="ab")


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("# mine\na->b<-c;\nc--d", "a -> b\nc -> b\nc -- d"),
        ("solo->oak\noak o-> x y\nx y <->z", "solo -> oak\noak o-> x y\nx y <-> z"),
        ("cause -> effect\npre--post -> cause", "cause -> effect\npre--post -> cause"),
        ("a,-->,b\nb,o-o,c", "a -> b\nb o-o c"),
        ("X1,X2\nX3,X4", "X1 -> X2\nX3 -> X4"),
        ("0 1\n1 2", "0 -> 1\n1 -> 2"),
        ("0,1\nrain,wet\nhose,wet", GARDEN),
        ('"V1" "V2"\n"1" "rain" "wet"\n"2" "hose" "wet"', GARDEN),
        ('"","V1","V2"\n"1","rain","wet"\n"2","hose","wet"', GARDEN),
        ("a,cause\ncause,effect", "a -> cause\ncause -> effect"),
        ("Node 1\tInteraction\tNode 2\na\t<-o\tb", "b o-> a"),
        ("Var1,Var2,value\na,a,0\na,b,1\nb,a,0\nb,c,0", "a -> b\nunconnected: c"),
        ("a,b\n0,1\n0,0", "a -> b"),
        ("digraph { a -> b; b -> c [style=invis]; d [style=invis] }", "a -> b\nunconnected: c"),
        ("digraph { edge [dir=back] a -> b [arrowhead=none] }", "b -> a"),
        ("digraph { a -> b [arrowtail=odot] }", "a -> b"),
        ("digraph { {edge [dir=both] b -> c} c -> d }", "b <-> c\nc -> d"),
        ('digraph { node [label="\\N"] 1 [label="x\\ny"] 1 -> "a" + "b" }', "x y -> ab"),
        ("digraph { 1 [label=<<b>R&amp;D</b>>] 1 -> 2 }", "R&D -> 2"),
        ("strict digraph { a -> b a -> b [dir=none] }", "a -- b"),
        ("graph { a -- b [dir=forward] }", "a -> b"),
        (
            'dag { bb="0,0,1,1" a [exposure,pos="1,2"] a<-{b c} b<->c }',
            "b -> a\nc -> a\nb <-> c",
        ),
        ("# model\ny ~ 1 + k*a +\n 0*b; a ~~ b\nd := 2*k", "a -> y\na <-> b"),
        ("Graph Nodes:\n(L);a\n\nGraph Edges:\n1. L --> a dd nl", "L -> a"),
    ],
)
def test_spellings(read, text, printed):
    assert lines(read(text)) == lines(printed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Dear all,\nthe graph is below.", "not a source"),
        ("x,y\n1.5,2.5\n0.5,3.5", "not a source"),
        ("smoker,cough\nyes,no\nno,yes\nyes,no", "Rows repeat"),
        ("sender,receiver\nrain,wet\nhose,wet", "may be a header"),
        ('{"nodes": ["a", "b"]}', "not a source"),
        ("<html>\n<body>", "not a source"),
        ("rain\nwet", "not a source"),
        ("a -> b\nand so on", "not an edge"),
        ("from to\nsoil moisture growth", "does not fit the header"),
        ("source,target,weight\na,b,NA", "no number"),
        ("source,target,kind\na,b,inhibits", "none of the kinds"),
        ("source,target,weight\na,b,2\nTotal,,2", "'Total'.*does not fit"),
        ("a b -> c\nc -> a\xa0b", "look alike"),
        ("source,target\n\xe9,b\ne\u0301,c", "look alike"),
        ("[a][b|c]", "'c' is not in"),
        ("digraph { a -- b }", "takes ->"),
        ("digraph { a -> b } digraph { c }", "has ended"),
        ("digraph { a [label=x] b [label=x] }", "two nodes called 'x'"),
        ("<graphml><graph>", "not valid GraphML"),
        ((CASES / "dot_circle.dot").read_text(), "a tail and a circle"),
        ((CASES / "cov_capital.txt").read_text(), "not a source"),
        ((CASES / "knowledge_gap.txt").read_text(), "not a source"),
        ((CASES / "data_commented_out_row.txt").read_text(), "not a source"),
    ],
    ids=lambda value: value[:20],
)
def test_other_text_is_refused(read, text, message):
    with pytest.raises(eg.EvographError, match=message):
        read(text)


def test_graphml_goes_by_names_and_weights(read):
    network = nx.DiGraph([("n0", "n1", {"weight": 0.5}), ("n1", "n2", {"weight": 0.0})])
    nx.set_node_attributes(network, {"n0": "a", "n1": "b", "n2": "c"}, "name")
    assert read("\n".join(nx.generate_graphml(network)), "g.xml") == eg.Graph("abc", ["ab"])


def test_arrows_left_open_are_no_pattern(read):
    assert read("a -> b\nb -- c").kind == "pdag"
    assert read("a -> b\na -- c").kind == "pattern"


def test_a_printed_graph():
    assert eg.read_graph(CASES / "printed.txt") == eg.Result.load(SAVED).graph


def test_a_printed_result_is_read_unless_it_is_cut_short(read):
    result = eg.Result.load(SAVED)
    assert read(str(result)) == read(result.summary(), "out.log") == result.graph
    listing = str(result).splitlines()
    with pytest.raises(eg.EvographError, match=r"9 edges.*cut short"):
        read("\n".join(listing[:4]))
    text = "Partly directed graph of 3 variables with 1 edge\n  a -- b\n  unconnected: c"
    assert read(text) == eg.Graph("abc", undirected=["ab"], kind="pdag")
