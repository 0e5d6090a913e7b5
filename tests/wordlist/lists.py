"""A small invented word list, in several shapes."""

import csv
import io

from lexiphylo.corpus.simulation.simulate import write_cldf

NAMES = ["Ahu", "Bena", "Colo", "Dira", "Esku"]
WORDS = {
    "hand": ["kama", "kama", "hama", "kamo", "kame"],
    "water": ["suli", "suri", "suli", "huli", "sule"],
    "fire": ["tapu", "tafu", "tapu", "tabu", "tapo"],
    "moon": ["piŋa", "piŋa", "pina", "biŋa", "piŋe"],
    "eat": ["mano", "mano", "manu", "mono", "mane"],
    "sun": ["laro", "lalo", "laru", "raro", "lare"],
}
IDS = {"hand": "1277", "water": "948", "fire": "221", "moon": "1313", "eat": "1336", "sun": "1343"}
ACROSS = [["Concept", *NAMES], *([concept, *words] for concept, words in WORDS.items())]
ROWS = [
    [name, concept, word] for concept, words in WORDS.items() for name, word in zip(NAMES, words, strict=True)
]
LONG = [["DOCULECT", "CONCEPT", "IPA"], *ROWS]


def transposed(rows):
    return list(map(list, zip(*rows, strict=True)))


def save(path, rows, **dialect):
    if not isinstance(rows, str):
        csv.writer(buffer := io.StringIO(), **dialect).writerows(rows)
        rows = buffer.getvalue()
    path.write_bytes(rows.encode())
    return path


def triples(wordlist):
    """Language, concept and word, as in `ROWS`."""
    rows = wordlist.words.select("language", "concept", "segments").rows()
    return sorted([language, concept.lower(), word.replace(" ", "")] for language, concept, word in rows)


def said(wordlist, unit, *columns, **where):
    return wordlist.account.filter(unit=unit, **where).select(columns).rows()


def dataset(folder, rows=ROWS, ids=IDS, glosses=True, **more):
    """`rows` as CLDF. A word is segmented a letter at a time, unless it has spaces; a star is left out."""
    forms = [
        (number, name, concept, word, word if " " in word else " ".join(word.lstrip("*")))
        for number, (name, concept, word) in enumerate(rows, start=1)
    ]
    gloss_of = {code: name.upper() for name, code in IDS.items()}
    parameters = [("ID", "Name", "Concepticon_ID", "Concepticon_Gloss")]
    parameters += [(name, name, code, gloss_of.get(code, "")) for name, code in ids.items()]
    names = sorted({row[0] for row in rows})
    tables = {
        "FormTable": [("ID", "Language_ID", "Parameter_ID", "Form", "Segments"), *forms],
        "LanguageTable": [
            ("ID", "Name", "Glottocode"),
            *((one, one, f"{one.lower():x<4.4}1234") for one in names),
        ],
        "ParameterTable": [row[: 4 if glosses else 3] for row in parameters],
    }
    write_cldf(folder, "Wordlist", "A title", tables | more)
    return folder
