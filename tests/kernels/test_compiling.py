import errno
import importlib
import sys
from types import ModuleType

import pytest
from numba.core import caching

from lexiphylo.kernels import identity

SOURCE = "from lexiphylo.kernels.compiling import kernel\n\n@kernel\ndef answer():\n    return {}\n"


def forget_sources():
    for value in vars(identity).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()


@pytest.fixture(autouse=True)
def own_sources():
    yield
    forget_sources()


@pytest.fixture
def answer(tmp_path, monkeypatch):
    """Installs a kernel that returns a number, and gives it as a new process would get it."""

    def install(number):
        file, module = tmp_path / "answers.py", ModuleType("answers")
        if not file.exists() or file.read_text() != SOURCE.format(number):
            file.write_text(SOURCE.format(number))
        module.__file__ = str(file)
        monkeypatch.setitem(sys.modules, "answers", module)
        forget_sources()
        exec(compile(file.read_text(), file, "exec"), vars(module))
        return module.answer

    return install


def test_a_kernel_is_compiled_once(answer):
    assert answer(1)() == (again := answer(1))() == 1
    assert again.stats.cache_hits


def test_a_constant_changed_in_another_module_recompiles(tmp_path, monkeypatch):
    package = tmp_path / "sums"
    package.mkdir()
    monkeypatch.setattr(identity, "PACKAGE", package)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    (package / "__init__.py").touch()
    (package / "sizes.py").write_text("from sums.letters import LETTERS\n\nSIZE = len(LETTERS)\n")
    (package / "answers.py").write_text("from sums.sizes import SIZE\n" + SOURCE.format("SIZE"))

    def size_of(letters):
        (package / "letters.py").write_text(f"LETTERS = {letters!r}\n")
        forget_sources()
        importlib.invalidate_caches()
        answer = importlib.import_module("sums.answers").answer
        size = answer()
        for name in "sums", "sums.letters", "sums.sizes", "sums.answers":
            del sys.modules[name]
        return size, bool(answer.stats.cache_hits)

    assert [size_of(letters) for letters in ("ab", "ab", "abc")] == [(2, False), (2, True), (3, False)]


def test_a_save_that_fails_neither_stops_the_work_nor_revives_older_code(answer, monkeypatch):
    def full_disk(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert answer(1)() == 1
    monkeypatch.setattr(caching.IndexDataCacheFile, "_save_data", full_disk)
    assert answer(22)() == 22
    assert answer(22)() == 22


def test_kernels_work_with_no_folder_to_write_to(answer, monkeypatch):
    def read_only(*arguments):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", read_only)
    assert answer(1)() == 1
