"""What a page costs to write, to open and to use: `python -m benchmarks.report [RUN]`.

Without a run, it measures the example word list. A browser's figures are the processor time of the page's
own thread, and the time on the clock.
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.timing import cpu_seconds
from tests.report.browsers import chromium
from tests.report.stored_run import EUROPE

from lexiphylo import open_run, tree_from_wordlist
from lexiphylo.analysis.branches import branch_evidence
from lexiphylo.report.study import render_report

_PAINTED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def write(run, page):
    if run:

        def draw():
            return render_report(open_run(run), branch_evidence)["index.html"]

    else:
        analysis = tree_from_wordlist(EUROPE)
        analysis.evidence.files()

        def draw():
            return analysis.report().encode()

    seconds = cpu_seconds(lambda: page.write_bytes(draw()), repeats=1)
    print(f"write: {seconds:.2f} s, {page.stat().st_size / 1e6:.1f} MB")


def use(page):
    with chromium() as reader:
        session = reader.page.context.new_cdp_session(reader.page)
        session.send("Performance.enable")

        def thread_seconds():
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

        def measure(label, act):
            before, start = thread_seconds(), time.perf_counter()
            act()
            reader.run(_PAINTED)
            print(f"{label}: {thread_seconds() - before:.2f} s; clock {time.perf_counter() - start:.2f} s")

        measure("open", lambda: reader.open(page.as_uri(), 1366, 680))
        measure("unpack the words, in the background", lambda: time.sleep(3))
        concept, names = reader.texts("[name=concept] option")[1], reader.names()
        measure("a concept, for all languages", lambda: reader.choose("concept", concept))
        measure("back to the overview", reader.back)
        measure("the first row", lambda: reader.click("[data-row] text", names[0]))
        measure("a branch", lambda: reader.click("[data-node]:not([data-row]):nth-of-type(3) circle"))
        name = reader.texts(".names a")[0]
        measure("a language", lambda: reader.click(".names a"))
        measure("two languages", lambda: reader.click("td a[href*='with=']"))
        measure("find", lambda: reader.find(name))
        measure("a concept, for the clade", lambda: reader.choose("concept", concept))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?")
    with tempfile.TemporaryDirectory() as folder:
        write(parser.parse_args().run, page := Path(folder) / "index.html")
        use(page)


if __name__ == "__main__":
    main()
