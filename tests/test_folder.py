import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexiphylo.errors import LexiphyloError
from lexiphylo.folder import recorded_files, write_folder

NAMES = st.sampled_from(["a", "b", "inner/c"])
WRITES = st.dictionaries(NAMES, st.sampled_from([b"1", b"2", None]))


@given(st.lists(WRITES | NAMES, max_size=8))
def test_an_edit_is_never_lost_and_nothing_else_blocks_a_write(tmp_path_factory, steps):
    folder, expected = tmp_path_factory.mktemp("out"), {}
    (folder / "inner").mkdir()
    for step in steps:
        edited = {name for name, content in expected.items() if content == b"mine"}
        if isinstance(step, str):
            (folder / step).write_bytes(b"mine")
            expected[step] = b"mine"
        elif any(step.get(name) for name in edited):
            with pytest.raises(LexiphyloError, match="edited since"):
                write_folder(folder, step, "any")
        else:
            write_folder(folder, step, "any")
            expected |= {name: content for name, content in step.items() if name not in edited}
        found = {name: (folder / name).read_bytes() for name in expected if (folder / name).exists()}
        assert found == {name: content for name, content in expected.items() if content}


def test_an_unrecorded_file_with_the_same_content_is_no_obstacle(tmp_path):
    (tmp_path / "a").write_bytes(b"1")
    write_folder(tmp_path, {"a": b"1", "new/b": b"2"}, "any")
    assert (tmp_path / "new/b").read_bytes() == b"2"


@pytest.mark.parametrize("record", [{"../a": ["0"], "/a": ["0"]}, ["a"], {"a": 1}, 7, None])
def test_an_odd_record_vouches_for_nothing(tmp_path, record):
    (tmp_path / ".lexiphylo-any.json").write_text(json.dumps(record))
    assert recorded_files(tmp_path, "any") == {}
