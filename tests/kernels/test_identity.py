import pytest
from tests.edited import edited
from tests.test_layers import IMPORTS, OURS

from lexiphylo.kernels.identity import code_identity, imported_by


def test_the_patterns_find_the_imports_that_a_parser_finds():
    def reached(name, found):
        for other in OURS[name] - found:
            found.add(other)
            reached(other, found)
        return found

    for name in OURS:
        ours, found = reached(name, {name}), imported_by(name)
        assert found & OURS.keys() == ours
        assert found >= {other for each in ours for other in IMPORTS[each]}


@pytest.mark.parametrize(
    ("module", "file", "counts"),
    [
        ("alignment.tcoffee", "alignment/tcoffee.py", True),
        ("alignment.tcoffee", "sounds/alphabet.py", True),
        ("inference.engines", "inference/native/moves.py", True),
        ("alignment.pretrained", "alignment/pretrained.tsv", True),
        ("report.page", "report/static/page.css", True),
        ("alignment.tcoffee", "alignment/pretrained_sources.tsv", False),
        ("trees.tree", "report/drawing.py", False),
    ],
)
def test_identity_follows_imports_and_data_but_no_display_hook(module, file, counts):
    before = code_identity(f"lexiphylo.{module}")
    with edited(file):
        assert (code_identity(f"lexiphylo.{module}") != before) == counts
    assert code_identity(f"lexiphylo.{module}") == before


def test_a_loaded_module_from_elsewhere_depends_on_what_it_imports_of_ours():
    before = code_identity(__name__)
    with edited("kernels/identity.py"):
        assert code_identity(__name__) != before
