import contextlib
import hashlib
import json
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.github_mirror import Mirror, advertisement, serving, tiny_dataset

from lexiphylo.corpus.fetch import download
from lexiphylo.corpus.fetch import folder as download_folder
from lexiphylo.corpus.fetch import host as download_host
from lexiphylo.corpus.fetch.download import fetch, fetch_changes, parse_list
from lexiphylo.corpus.fetch.folder import at_rest
from lexiphylo.corpus.fetch.host import Host, parse_references
from lexiphylo.corpus.fetch.lock import LOCK_FILE, read_lock
from lexiphylo.errors import LexiphyloError

FORMS = "lexibank/one/cldf/forms.csv"


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setattr(download_host, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(download_host, "RATE_LIMIT_SECONDS", 0.05)
    monkeypatch.setattr(download, "extra_repositories", lambda: {"lexibank/asjp": "lexibank/asjp"})
    with serving(Mirror()) as mirror:
        monkeypatch.setenv("LEXIPHYLO_GITHUB", mirror.address)
        mirror.publish_everything(["one", "two"])
        yield mirror


@pytest.fixture
def data(mirror, tmp_path):
    folder = fetch(tmp_path / "data")
    mirror.requests.clear()
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    named = {path.relative_to(folder).as_posix(): path for path in files}
    return {name: path.read_bytes() for name, path in named.items() if not name.startswith(".fetch")}


def actions(folder, **options):
    return [str(change) for change in fetch_changes(folder, **options)]


def test_the_lock_file_records_exactly_the_files_fetched(data):
    files = contents(data)
    del files[LOCK_FILE]
    lock = read_lock(data / LOCK_FILE)
    assert list(lock.sources) == ["glottolog", "grambank", "lexibank/asjp", "lexibank/one", "lexibank/two"]
    assert lock.files() == {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    assert files[FORMS] == b"lexibank/one"
    assert list(lock.sources["grambank"].files) == ["LICENSE", "cldf/cldf-metadata.json", "cldf/forms.csv"]


def test_nothing_new_costs_one_request_for_each_repository(data, mirror):
    assert actions(data) == []
    assert (len(mirror.requests), mirror.downloads()) == (5 + 2, [])


def test_the_highest_version_wins_and_a_repository_without_one_follows_its_branch(data, mirror):
    for tag in ("v1.10", "v1.9", "v2.0-rc1", None):
        mirror.publish("lexibank/one", tag, tiny_dataset(str(tag)))
    del mirror.references["lexibank/two"]
    commit = mirror.publish("lexibank/two", None, tiny_dataset("draft"))
    expected = ["updated lexibank/one v1.0 -> v1.10", f"updated lexibank/two v1.0 -> {commit[:10]}"]
    before = contents(data)
    assert actions(data, dry_run=True) == expected
    assert (contents(data), mirror.downloads()) == (before, [])
    assert actions(data) == expected
    assert (data / FORMS).read_text() == "v1.10"


def test_a_new_tag_with_the_same_content_touches_no_data(data, mirror):
    before = (data / FORMS).stat()
    mirror.publish("lexibank/one", "v1.1", tiny_dataset("lexibank/one"))
    assert actions(data) == ["updated lexibank/one v1.0 -> v1.1"]
    assert (data / FORMS).stat().st_ino == before.st_ino


def test_a_lock_file_brings_back_an_earlier_state(data, mirror, tmp_path):
    earlier, lock = contents(data), shutil.copy(data / LOCK_FILE, tmp_path)
    mirror.publish_list("v2.0", ["one", "three"])
    mirror.publish("lexibank/one", "v2.0", tiny_dataset("new") | {"cldf/cognates.csv": ""})
    mirror.publish("lexibank/three", "v0.1", tiny_dataset("three"))
    assert [change.action for change in fetch_changes(data)] == ["updated", "added", "removed"]
    assert not (data / "lexibank/two").exists()
    assert contents(fetch(data, lock=lock)) == earlier
    assert contents(fetch(tmp_path / "elsewhere", lock=lock)) == earlier
    mirror.requests.clear()
    assert (actions(data, lock=lock), mirror.requests) == ([], [])


def test_content_that_differs_from_the_lock_file_is_refused(data, mirror, tmp_path):
    mirror.commits[mirror.references["lexibank/one"]["HEAD"]]["cldf/forms.csv"] = "other"
    with pytest.raises(LexiphyloError, match=r"differs from its lock file in 'cldf/forms\.csv'"):
        fetch(tmp_path / "copy", lock=data / LOCK_FILE)
    assert contents(tmp_path / "copy") == {}


def test_nothing_of_the_users_is_deleted(data, mirror):
    mine = ["lexibank/mine/cldf/forms.csv", "lexibank/two/cldf/notes.txt", "lexibank/one/cldf/notes.txt"]
    edited = [FORMS, "lexibank/two/cldf/forms.csv"]
    for path in mine + edited:
        (data / path).parent.mkdir(parents=True, exist_ok=True)
        (data / path).write_text(f"my {path}")
    mirror.publish_list("v2.0", ["one"])
    assert actions(data) == ["restored lexibank/one v1.0", "removed lexibank/two v1.0"]
    assert (data / FORMS).read_text() == "lexibank/one"
    assert list(contents(data / "lexibank/two")) == ["cldf/notes.txt"]
    assert [(data / path).read_text() for path in mine] == [f"my {path}" for path in mine]
    assert sorted(contents(data / "displaced").values()) == [f"my {path}".encode() for path in edited]


BAD_REPLIES = {
    "server error": lambda body: (503, {}, b""),
    "cut transfer": lambda body: (200, {"Content-Length": len(body)}, body[: len(body) // 2]),
    "cut content": lambda body: (200, {}, body[:-4]),
    "portal page": lambda body: (200, {}, b"<html>Please sign in</html>"),
    "rate limit": lambda body: (429, {}, b""),
    "odd rate limit": lambda body: (429, {"Retry-After": "soon"}, b""),
}


@pytest.mark.parametrize("reply", BAD_REPLIES)
@pytest.mark.parametrize("path", ["one.git", "one/archive"])
def test_a_bad_reply_is_retried_and_a_lasting_one_changes_nothing(data, mirror, path, reply):
    before = contents(data)
    mirror.publish("lexibank/one", "v2.0", tiny_dataset("new"))
    mirror.faults[path] = [BAD_REPLIES[reply]] * (download_host.ATTEMPTS + 2)
    with pytest.raises(LexiphyloError, match="failed 5 times"):
        fetch(data)
    assert contents(data) == before
    assert (fetch(data) / FORMS).read_text() == "new"


def test_a_flipped_byte_and_a_cut_list_are_retried(data, mirror):
    mirror.publish("lexibank/one", "v2.0", tiny_dataset("right"))
    mirror.faults["one/archive"] = [lambda body: (200, {}, body.replace(b"right", b"wrong"))]
    mirror.faults["/raw/"] = [BAD_REPLIES["cut transfer"]]
    assert actions(data) == ["updated lexibank/one v1.0 -> v2.0"]
    assert (data / FORMS).read_text() == "right"


def test_a_short_rate_limit_is_waited_out(data, mirror):
    mirror.faults["one.git"] = [lambda body: (429, {"Retry-After": 1}, b"")]
    start = time.time()
    assert actions(data) == []
    assert time.time() - start >= 1


@pytest.mark.parametrize("status", [403, 429])
def test_a_rate_limit_without_headers_is_waited_out(data, mirror, status):
    mirror.faults["one.git"], said = [lambda body: (status, {}, b"")], []
    assert actions(data, progress=said.append) == []
    assert sum("limits requests; waiting" in line for line in said) == 1


def test_no_password_is_sent_from_netrc_even_after_a_redirect(data, mirror, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password stale")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    moved = {"Location": "/lexibank/one.git/info/refs?service=git-upload-pack"}
    mirror.faults["one.git"] = [lambda body: (301, moved, b"")]
    assert actions(data) == []
    assert mirror.requests.count(moved["Location"]) == 2
    assert mirror.credentials == []


def test_a_proxy_from_the_environment_is_used(mirror, monkeypatch):
    with serving(Mirror()) as proxy:
        proxy.reply = Mock(wraps=lambda address: mirror.reply(address.removeprefix(mirror.address)))
        monkeypatch.setenv("http_proxy", proxy.address)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert Host(None, print).newest("lexibank/one").version == "v1.0"
    proxy.reply.assert_called_once()


def test_a_long_rate_limit_ends_the_fetch_and_the_next_one_continues(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "_CONNECTIONS", 1)
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3600}
    mirror.faults["two/archive"] = [lambda body: (403, headers, b"")]
    with pytest.raises(LexiphyloError, match="another 60 minutes"):
        fetch(tmp_path)
    mirror.requests.clear()
    assert len(actions(tmp_path)) == 5
    assert len(mirror.downloads()) == 1


def test_a_vanished_repository_is_kept_if_held_and_otherwise_needs_consent(data, mirror, tmp_path):
    references = mirror.references.pop("lexibank/one")
    assert actions(data) == []
    fresh = tmp_path / "fresh"
    with pytest.raises(LexiphyloError, match=r"'lexibank/one' cannot be had.*--allow-missing"):
        fetch(fresh)
    assert read_lock(fetch(fresh, allow_missing=True) / LOCK_FILE).missing == ["lexibank/one"]
    assert actions(fresh) == []
    mirror.references["lexibank/one"] = references
    assert contents(fetch(fresh)) == contents(data)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (tiny_dataset("") | {"cldf/../../../../../../escaped": ""}, "unsafe to unpack"),
        ({"README.md": ""}, "no CLDF metadata"),
        (tiny_dataset("x" * 5000), "larger than the limit"),
    ],
)
def test_an_unusable_archive_is_refused(mirror, tmp_path, monkeypatch, files, cause):
    monkeypatch.setattr(download_host, "MOST_BYTES", 4000)
    mirror.publish("lexibank/one", "v2.0", files)
    with pytest.raises(LexiphyloError, match=cause):
        fetch(tmp_path / "data")
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize("moves", range(4))
def test_an_interrupted_installation_is_completed_before_anyone_reads(data, mirror, monkeypatch, moves):
    mirror.publish_list("v2.0", ["one", "three"])
    for name in ("one", "three"):
        mirror.publish(f"lexibank/{name}", "v2.0", tiny_dataset("new"))
    expected = contents(fetch(data.with_name("undisturbed")))
    move, left = download_folder._move, iter(range(moves))

    def interrupted(*paths):
        if next(left, None) is None:
            raise KeyboardInterrupt
        move(*paths)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(download_folder, "_move", interrupted)
        fetch(data)
    with at_rest(data):
        assert contents(data) == expected


def test_two_fetches_at_once_download_everything_once(data, mirror, tmp_path):
    with ThreadPoolExecutor() as pool:
        counts = sorted(map(len, pool.map(fetch_changes, [tmp_path / "shared"] * 2)))
    assert (counts, len(mirror.downloads())) == ([0, 5], 5)
    assert contents(tmp_path / "shared") == contents(data)


@pytest.mark.parametrize(
    "damage", [("lexibank/one", "lexibank/.."), ("cldf/forms.csv", "../forms.csv"), ("{", ""), ("v1.0", '"')]
)
def test_a_damaged_lock_file_is_refused(data, tmp_path, damage):
    (tmp_path / "lock").write_text((data / LOCK_FILE).read_text().replace(*damage))
    with pytest.raises(LexiphyloError, match="is not a lock file"):
        fetch(data, lock=tmp_path / "lock")


def test_the_command_fills_the_cache_folder(mirror, command, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    result = command("fetch", "--json")
    assert result["data"].startswith(str(tmp_path))
    assert {"source": "lexibank/uralex", "action": "added", "before": None, "after": "v1.0"} in result[
        "changes"
    ]
    assert len(json.loads(next(tmp_path.rglob(LOCK_FILE)).read_text())["sources"]) == len(result["changes"])


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_references_are_read_as_git_itself_sends_them(mirror, tmp_path):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.run(
            ["git", *identity, *words], cwd=tmp_path, capture_output=True, check=True
        ).stdout

    git("init")
    git("commit", "--allow-empty", "-m", "release")
    git("tag", "-a", "v3.1", "-m", "annotated")
    git("commit", "--allow-empty", "-m", "later")
    reply = b"001e# service=git-upload-pack\n0000" + git(
        "upload-pack", "--stateless-rpc", "--advertise-refs", "."
    )
    mirror.faults["one.git"] = [lambda body: (200, {}, reply)]
    release = Host(None, print).newest("lexibank/one")
    assert (release.version, release.commit) == ("v3.1", git("rev-parse", "HEAD~").decode().strip())


@given(
    st.dictionaries(
        st.text("abé/.01", min_size=1), st.binary(min_size=20, max_size=20).map(bytes.hex), min_size=1
    ),
    st.integers(min_value=0),
)
def test_references_are_read_whole_or_not_at_all(references, cut):
    reply = advertisement(references.items())
    assert parse_references(reply) == references
    with pytest.raises(Exception, match="not a whole list"):
        parse_references(reply[: cut % len(reply)])


@given(st.text('ab./\t\n\r" \0'))
def test_no_list_names_a_folder_outside_lexibank(rows):
    with contextlib.suppress(LexiphyloError):
        for name in parse_list(f"ID\tDataset\tOrganization\nx\tx\tx\n{rows}".encode()):
            assert name.count("/") == 1 and not name.startswith("lexibank/.")


def test_the_extra_word_lists_are_those_of_the_reference_corpus(shared):
    rows = [line.split("\t") for line in (shared / "data/lexibank/MANIFEST.tsv").read_text().splitlines()]
    assert download.extra_repositories() == {f"lexibank/{row[0]}": row[1] for row in rows if row[10] == "no"}
