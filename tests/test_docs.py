import os
import re
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

import evograph as eg
from recipes import api_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_of(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(blocks_of, PAGES)), ids=lambda page: page.name)
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    for block in blocks_of(page):
        exec(compile(block, page.name, "exec"), vars(module))


def test_the_script_for_a_cluster_runs(tmp_path):
    pytest.importorskip("distributed")
    (script,) = (block for page in PAGES for block in blocks_of(page) if "__main__" in block)
    (tmp_path / "script.py").write_text(script)
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, env=environment)
    assert printed.startswith(b"Pattern of 8 variables with 9 edges")


def test_no_block_escapes_the_tests_by_its_language():
    fences = (re.findall(r"^```(.+)", page.read_text("utf-8"), re.MULTILINE) for page in PAGES)
    assert set().union(*fences) <= {"python", "pycon", "sh"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_api_reference_is_current():
    assert api_reference.PAGE.read_text("utf-8") == api_reference.page()


def test_every_public_name_has_an_example():
    public = {name: getattr(home, name) for home in (eg, eg.algorithms) for name in home.__all__}
    assert [name for name in public if ">>>" not in public[name].__doc__] == ["algorithms"]
