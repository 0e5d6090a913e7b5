import pytest
from tests.wordlist.lists import save

from lexiphylo.wordlist.reading import read_wordlist


@pytest.fixture
def read(tmp_path):
    def read(content, name="list.csv", **options):
        if isinstance(content, bytes):
            (tmp_path / name).write_bytes(content)
        else:
            save(tmp_path / name, content)
        return read_wordlist(tmp_path / name, **options)

    return read
