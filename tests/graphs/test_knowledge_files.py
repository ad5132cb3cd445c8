import pytest

import evograph as eg
from evograph.graphs.space import Space
from tests.cases import CASES


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "k.txt").write_text(text)
        return eg.Knowledge.read(tmp_path / "k.txt")

    return read


def allowed(knowledge, names):
    space = knowledge.constrain(Space.unconstrained(names, directed=True))
    return {f"{a}>{b}" for a in names for b in names if a != b and space.allows(a, b)}


def test_a_name_may_start_with_a_hash(read):
    knowledge = eg.Knowledge.read(CASES / "knowledge_hash_name.txt")
    assert (knowledge.required, knowledge.forbidden) == ((("#rooms", "rent"),), (("rent", "area"),))
    assert read("#why\nRequireDirect\n# a note\n#rooms rent\n//a b").required == knowledge.required


def test_the_next_tier_is_the_next_number():
    assert allowed(eg.Knowledge.read(CASES / "knowledge_gap.txt"), ["sun", "crop"]) == set()


def test_the_tier_that_spells_out_most_of_a_name_takes_it(read):
    knowledge = eg.Knowledge.read(CASES / "knowledge_wild.txt")
    assert allowed(knowledge, ["a", "b", "harvest"]) == {"a>b", "b>a", "a>harvest", "b>harvest"}
    assert allowed(read("addtemporal\n1 x*\n2 *"), ["x1", "y"]) == {"x1>y"}
    with pytest.raises(eg.EvographError, match="More than one tier holds 'xy'"):
        allowed(read("addtemporal\n1 x*\n2 *y"), ["xy", "z"])
    with pytest.raises(eg.EvographError, match=r"'\*' in tier 2 also matches 'a'"):
        read("addtemporal\n0- a\n1 b\n2 *")


def test_knowledge_below_a_matrix():
    assert eg.Knowledge.read(CASES / "cov_then_knowledge.txt").tiers == (("sun",), ("soil", "crop"))


def test_commas_and_further_tier_structures(read):
    knowledge = read('/knowledge comma\naddtemporal\n1* job title, "a, b"\nforbiddirect\nx y, z\n')
    assert (knowledge.tiers, knowledge.forbidden) == ((("job title", "a, b"),), (("x y", "z"),))
    knowledge = read("addtemporal\n1 a\n2 b\ntierstructure by place\n0* a c\n1 d\n")
    assert allowed(knowledge, "abcd") == {"a>b", "a>d", "b>c", "b>d", "c>b", "c>d", "d>b"}


def test_a_lone_tier_is_refused_only_if_the_file_says_nothing_else(read):
    assert read("addtemporal\n1 a\nforbiddirect\na b\n") == eg.Knowledge(forbidden=[("a", "b")])
    with pytest.raises(eg.EvographError, match="single tier"):
        read("addtemporal\n1 a b\n")


def test_a_group_without_targets_is_refused(read):
    with pytest.raises(eg.EvographError, match=r"Line 3.*line of targets"):
        read("forbiddengroup\na b\nrequiredirect\n")


def test_a_guessed_encoding_gives_a_warning(tmp_path):
    (tmp_path / "k.txt").write_text("addtemporal\n1* пол", encoding="cp1251")
    assert eg.Knowledge.read(tmp_path / "k.txt", encoding="cp1251").tiers == (("пол",),)
    with pytest.warns(UnicodeWarning, match="cp1252.*encoding="):
        eg.Knowledge.read(tmp_path / "k.txt")
