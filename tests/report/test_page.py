import json
import os
import shutil
import subprocess

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import evograph as eg
from evograph.studies.stability import edge_stability
from tests.result_cases import AWKWARD, linear, survey

pytest.importorskip("pygraphviz")
pytest.importorskip("matplotlib")

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

# Uses the page as a reader would, and leaves what it saw in the title.
READER = """<script>
addEventListener("load", () => {
  const click = (target) => target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  const rows = () => all("#edges tr[class]").filter((row) => row.offsetHeight);
  const width = () => all("#drawing svg")[0].getBoundingClientRect().width;
  const boxes = all("#drawing .node").map((node) => node.getBoundingClientRect());
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const seen = {
    nodes: boxes.length,
    overlaps: boxes.filter((a, i) => boxes.slice(0, i).some((b) => meet(a, b))).length,
    spills: document.documentElement.scrollWidth > innerWidth,
    plots: all("img").filter((image) => image.naturalWidth).length,
    fetched: performance.getEntriesByType("resource").length,
    rows: rows().length,
  };
  click(all("#drawing .node.n1")[0]);
  seen.focused = [rows().length, all("#drawing .edge:not(.faded)").length];
  click(all("#all-edges")[0]);
  const slide = (slider, value) => {
    slider.value = value;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    const drawn = all("#drawing .edge").filter((edge) => edge.getBoundingClientRect().width);
    const left = [rows().length, drawn.length];
    click(one("#all-edges"));
    return left;
  };
  seen.probable = slide(one("#least-probability"), 0.99);
  seen.strongest = slide(one("#most-edges"), 2);
  const counts = () => all("#selected .cell").map((cell) => parseInt(cell.textContent));
  const chosen = all("#drawing .edge").map((edge) => {
    click(edge);
    const cells = [...one("tr.chosen").cells].slice(0, 3).map((cell) => cell.textContent);
    const isSound = !one("#selected svg").outerHTML.includes("NaN") && !one("b, i");
    return isSound && one("#selected h3").textContent === cells.join(" ") && sum(counts());
  });
  seen.plotted = [...new Set(chosen)];
  const heading = all("#edges th").find((th) => th.textContent === "score lost");
  click(heading);
  seen.losses = rows().map((row) => Number(row.cells[heading.cellIndex].dataset.value));
  const before = width();
  click(all("#zoom button")[0]);
  seen.zoom = width() / before;
  document.title = JSON.stringify(seen);
});
</script>"""


def page_of(result, folder):
    result.report(folder / "page.html")
    return BeautifulSoup((folder / "page.html").read_bytes(), "html.parser")


def test_names_stay_text(tmp_path):
    result = eg.learn_undirected(linear(6, names=AWKWARD).assign(**{"<i>": 1}))
    edge_stability(result, 3)
    page = page_of(result, tmp_path)
    assert not page.select("b, i")
    assert len(page.select("script")) == 1
    assert [cell.text for cell in page.select("#columns td:first-child")] == [*AWKWARD, "<i>"]
    assert all(note in page.select_one("#data").text for note in result.data.notes)
    assert page.select_one("#settings pre").text == result.call


def test_a_loaded_result_gives_the_same_page(tmp_path):
    result = eg.learn_dag(survey(), algorithm="annealing")
    result.save(tmp_path / "result.json")
    page, again = (
        page_of(result, tmp_path),
        page_of(eg.Result.load(tmp_path / "result.json"), tmp_path),
    )
    assert [image["alt"] for image in page.select("img")] == ["convergence", "frontier", "stages"]
    assert again.text == page.text


def test_the_reading_and_what_an_arrow_assumes(tmp_path):
    frame = eg.example()
    frame.loc[7, "rainfall"] = 99999.5
    page = page_of(eg.learn_dag(frame), tmp_path)
    assert [cell.text for cell in page.select("#discounted td")] == ["7", "rainfall", "99999.5"]
    assert [row.td.text for row in page.select("#columns tr") if "outside" in row.text] == [
        "rainfall"
    ]
    assert "no hidden cause" in page.select_one("#assumptions").text


def test_covariances_have_no_plots(tmp_path):
    result = eg.learn_dag(eg.Dataset.from_covariance(linear(4).cov(), 300))
    evidence = json.loads(page_of(result, tmp_path).select_one("#explorer")["data-evidence"])
    assert ["counts" in edge for edge in evidence["edges"]] == [False] * result.graph.n_edges != []


def test_a_graph_without_edges(tmp_path):
    assert "No edges." in page_of(eg.learn_dag(linear(1)), tmp_path).text


@pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")
@pytest.mark.parametrize(
    ("learn", "size"), [(eg.learn_dag, 6), (eg.learn_undirected, 30), (eg.learn_dag, 100)]
)
def test_in_a_browser(learn, size, tmp_path):
    frame = linear(size, names=AWKWARD if size == 6 else None)
    if size == 6:
        frame.iloc[:40, 1] = None
        frame[AWKWARD[2]] = pd.qcut(frame[AWKWARD[2]], 3, labels=["<i>", "&lt;", "</svg>"])
    result, path = learn(frame, stop=eg.Stop(generations=3)), tmp_path / "page.html"
    result.report(path)
    path.write_bytes(path.read_bytes() + READER.encode())
    command = [CHROMIUM, "--headless", "--disable-gpu", "--window-size=1280,900"]
    command += ["--disable-background-networking", f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    shown = subprocess.run([*command, "--dump-dom", path.as_uri()], capture_output=True, timeout=90)
    seen = json.loads(BeautifulSoup(shown.stdout, "html.parser").title.text)
    degree = sum(result.graph.nodes[1] in pair for pair in result.graph.adjacencies())
    assert seen == {
        "nodes": size,
        "overlaps": 0,
        "spills": False,
        "plots": 2,
        "fetched": 0,
        "rows": result.graph.n_edges,
        "focused": [degree, degree],
        "probable": [(result.edges["p_edge"] >= 0.99).sum()] * 2,
        "strongest": [2, 2],
        "plotted": [len(frame)],
        "losses": sorted(result.edges["score_lost"]),
        "zoom": pytest.approx(1.5, abs=0.01),
    }
