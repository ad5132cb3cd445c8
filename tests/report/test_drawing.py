import sys
from xml.etree import ElementTree

import pytest

import evograph as eg
from evograph.graphs.stability import Stability
from tests.result_cases import AWKWARD, linear, mixed

pytest.importorskip("pygraphviz")


def parts(svg, sort):
    groups = ElementTree.fromstring(svg).iterfind(".//{*}g")
    return [group for group in groups if group.get("class", "").split()[:1] == [sort]]


def drawn(subject, folder):
    subject.draw(folder / "graph.svg")
    return (folder / "graph.svg").read_bytes()


def test_names_stay_text(tmp_path):
    names = [*AWKWARD[:4], AWKWARD[5], "end\\", "bell\a", 3, ("a", 1)]
    nodes = parts(drawn(eg.Graph(names, [names[:2]]), tmp_path), "node")
    labels = {node.find("{*}text").text for node in nodes}
    assert labels == {str(name).strip("\a") for name in names}


def test_only_directed_edges_have_arrowheads(tmp_path):
    edges = parts(drawn(eg.Graph("abcd", ["ab"], ["ac"]), tmp_path), "edge")
    heads = {edge.get("class"): len(edge.findall("{*}polygon")) for edge in edges}
    assert heads == {"edge n0 n1": 1, "edge n0 n2": 0}


def test_strength_sign_and_stability_show(tmp_path):
    result = eg.learn_undirected(mixed())
    weak = eg.Graph(result.graph.nodes, undirected=[("dose", "effect")])
    result.stability = Stability.of([result.graph, weak, weak, weak], "subsample")
    edges = {edge.get("class"): edge for edge in parts(drawn(result, tmp_path), "edge")}
    arm, effect = (edges[key].find("{*}path") for key in ("edge n0 n1", "edge n1 n2"))
    assert float(arm.get("stroke-width")) < float(effect.get("stroke-width"))
    assert arm.get("stroke") != effect.get("stroke")
    assert (bool(arm.get("stroke-dasharray")), effect.get("stroke-dasharray")) == (True, None)
    assert "25%" in "".join(edges["edge n0 n1"].itertext())


def test_firm_leaning_and_improbable_edges_differ(tmp_path):
    result = eg.learn_dag(linear(14, n=70, degree=3))
    svg, number = drawn(result, tmp_path), result.graph.nodes.index
    edges = {edge.get("class"): edge for edge in parts(svg, "edge")}
    assert result.graph.directed
    assert result.leaning
    for a, b in (*result.graph.directed, *result.leaning):
        edge, leans = edges[f"edge n{number(a)} n{number(b)}"], (a, b) in result.leaning
        assert (edge.find("{*}polygon").get("fill") == "none") == leans
        assert bool(edge.find("{*}path").get("stroke-dasharray")) == leans
    heads = sum(len(edge.findall("{*}polygon")) for edge in edges.values())
    assert heads == len(result.graph.directed) + len(result.leaning)
    opacity = {
        frozenset(key.split()[1:]): float(edge.find("{*}path").get("stroke-opacity", 1))
        for key, edge in edges.items()
    }
    pairs = result.edges.sort_values("p_edge")[["source", "target"]].to_numpy()
    shown = [opacity[frozenset(f"n{number(name)}" for name in pair)] for pair in pairs]
    assert shown == sorted(shown)
    assert shown[0] < 0.8 < shown[-1]


@pytest.mark.parametrize(("name", "start"), [("g.PNG", b"\x89PNG"), ("g.pdf", b"%PDF")])
def test_other_formats(name, start, tmp_path):
    eg.learn_dag(linear(4)).draw(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_refusals(tmp_path):
    with pytest.raises(eg.EvographError, match=r"\.svg, \.png, \.pdf"):
        eg.Graph("ab").draw(tmp_path / "graph.jpg")
    with pytest.raises(eg.EvographError, match="at most 1,000 nodes"):
        eg.Graph(range(1001)).draw(tmp_path / "graph.svg")
    assert not list(tmp_path.iterdir())


def test_jupyter_gets_a_drawing_unless_the_graph_is_large():
    result = eg.learn_dag(linear(6, names=AWKWARD))
    assert len(parts(result.graph._repr_svg_(), "node")) == 6
    assert "<svg" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert "<script>" not in result._repr_html_()
    assert eg.random_dag(300)._repr_svg_() is None


def test_without_the_extra_jupyter_gets_text_and_draw_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    result = eg.learn_dag(linear(3))
    assert result._repr_html_() is None
    assert result.graph._repr_svg_() is None
    with pytest.raises(eg.EvographError, match=r"\[plot\]"):
        result.draw(tmp_path / "graph.svg")


def test_blank_lines_in_names_and_captions_do_not_crash_graphviz(tmp_path):
    result = eg.learn_dag(linear(4, names=["", " ", "a\n\nb", "\n"]))
    for name in ("a.svg", "a.png", "a.pdf") * 3:
        result.draw(tmp_path / name)
    assert len(parts((tmp_path / "a.svg").read_bytes(), "node")) == 4
