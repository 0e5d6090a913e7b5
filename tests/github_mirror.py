"""A loopback stand-in for github.com that can also reply badly."""

import hashlib
import io
import re
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lexiphylo.corpus.fetch.download import LIST_FILE, LIST_REPOSITORY, REFERENCES, extra_repositories


def advertisement(references):
    lines = [f"{commit} {name}" for name, commit in references]
    lines[0] += "\0multi_ack symref=HEAD:refs/heads/main"
    packets = "".join(f"{len(line.encode()) + 5:04x}{line}\n" for line in lines)
    return f"001e# service=git-upload-pack\n0000{packets}0000".encode()


def tiny_dataset(text):
    return {"cldf/cldf-metadata.json": "{}", "cldf/forms.csv": text, "raw/notes.txt": "", "LICENSE": "CC"}


class Mirror:
    """`faults` maps part of a path to its next replies, as functions body -> (status, headers, body)."""

    def __init__(self):
        self.address = None
        self.references, self.commits, self.faults, self.requests = {}, {}, {}, []
        self.credentials = []

    def publish(self, repository, tag, files):
        commit = hashlib.sha1(repr((repository, tag, files)).encode()).hexdigest()
        self.commits[commit] = files
        references = self.references.setdefault(repository, {})
        references["HEAD"] = commit
        if tag:
            references[f"refs/tags/{tag}"] = commit
        return commit

    def publish_list(self, tag, names):
        rows = "".join(f"{name}\t{name}\tlexibank\n" for name in names)
        self.publish(LIST_REPOSITORY, tag, {LIST_FILE: f"ID\tDataset\tOrganization\n{rows}"})

    def publish_everything(self, names):
        self.publish_list("v1.0", names)
        listed = [f"lexibank/{name}" for name in names]
        for repository in (*listed, *REFERENCES.values(), *extra_repositories().values()):
            self.publish(repository, "v1.0", tiny_dataset(repository))

    def downloads(self):
        return [path for path in self.requests if "/archive/" in path]

    def reply(self, path):
        self.requests.append(path)
        try:
            body = self._body(path)
        except KeyError:
            return 401 if "info/refs" in path else 404, {}, b""
        for part, replies in self.faults.items():
            if part in path and replies:
                return replies.pop(0)(body)
        return 200, {}, body

    def _body(self, path):
        if match := re.fullmatch(r"/(.+)\.git/info/refs\?service=git-upload-pack", path):
            return advertisement(self.references[match[1]].items())
        if match := re.fullmatch(r"/.+/raw/(\w{40})/(.+)", path):
            return self.commits[match[1]][match[2]].encode()
        name, commit = re.fullmatch(r"/.+/(.+)/archive/(\w{40})\.zip", path).groups()
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for member, text in self.commits[commit].items():
                archive.writestr(f"{name}-{commit}/{member}", text)
        return content.getvalue()


@contextmanager
def serving(mirror):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mirror.credentials += self.headers.get_all("Authorization", [])
            status, headers, body = mirror.reply(self.path)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        mirror.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield mirror
        finally:
            server.shutdown()
