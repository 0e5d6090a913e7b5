"""What a page holds, as an HTML parser sees it."""

from collections import Counter
from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sections, self.addresses, self.texts, self.rows = Counter(), [], [], [], []
        self.bold, self._cell = [], None
        self.feed(html.decode() if isinstance(html, bytes) else str(html))

    @property
    def prose(self):
        return " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.tags[tag] += 1
        self.addresses += [attributes[name] for name in ("href", "src") if name in attributes]
        if tag == "section":
            self.sections.append(attributes["id"])
        elif tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self._cell = attributes.get("class", "")
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            if "best" in self._cell:
                self.bold.append(self.rows[-1][-1])
            self._cell = None

    def handle_data(self, data):
        self.texts.append(data.strip())
        if self._cell is not None:
            self.rows[-1][-1] += data
