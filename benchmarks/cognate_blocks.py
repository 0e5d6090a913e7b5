"""The hardest matrices to search: cognate classes of several datasets, whose sets are never merged."""

import numpy as np
import polars as pl

from lexiphylo.corpus.lexibank import read_dataset
from lexiphylo.matrix import MISSING, CharacterMatrix

TUNING = {
    "Sino-Tibetan": "sagartst gaotb lieberherrkhobwa liusinitic houchinese yanglalo bodtkhobwa mannburmish "
    "simsrma starostinkaren luangthongkumkaren dhakalsouthwesttibetic lairgyalrong starostintujia",
    "Austroasiatic": "peirosaustroasiatic sidwellbahnaric sidwellvietic dunnaslian nagarajakhasian "
    "deepadungpalaung",
    "Indo-European": "iecor starostinpie saenkoromance dunnielex listsamplesize",
    "Uto-Aztecan": "utoaztecan lionnetyotonahua davletshinaztecan pharaocoracholaztecan",
    "North Asia": "robbeetstriangulation savelyevturkic oskolskayatungusic hattorijaponic leekoreanic cals",
}
HELD_OUT = {
    "Austronesian": "abvdphilippines blustaustronesian walworthpolynesian",
    "Afro-Asiatic": "felekesemitic ratcliffearabic gravinachadic",
    "Middle America": "mixtecansubgrouping wichmannmixezoquean constenlachibchan",
    "South America": "blumpanotacana crossandean gerarditupi galuciotupi chacontukanoan",
}


def cognate_matrix(shared, datasets):
    """On the 110 concepts that most of the languages have."""
    entries = [read_dataset(shared / "data/lexibank" / name).entries for name in datasets.split()]
    words = (
        pl.concat(entries).select("language", "concept", "cognate_sets").explode("cognate_sets").drop_nulls()
    )
    coverage = words.group_by("concept").agg(languages=pl.col("language").n_unique())
    concepts = coverage.sort("languages", "concept", descending=True)["concept"][:110].to_list()
    words = words.filter(pl.col("concept").is_in(concepts))
    languages, blocks = sorted(set(words["language"])), []
    for concept in concepts:
        own = words.filter(pl.col("concept") == concept)
        rows = np.searchsorted(languages, own["language"].to_list())
        sets, columns = np.unique(own["cognate_sets"].to_list(), return_inverse=True)
        blocks.append(np.full((len(languages), len(sets)), MISSING))
        blocks[-1][rows] = 0
        blocks[-1][rows, columns] = 1
    return CharacterMatrix(tuple(languages), np.hstack(blocks))
