"""What one word list's analysis hands to its report."""

import polars as pl

from lexiphylo.analysis.comparison import Compared
from lexiphylo.analysis.evidence import Evidence
from lexiphylo.analysis.recipe import Recipe
from lexiphylo.report.wordlist import wordlist_report
from lexiphylo.wordlist.wordlist import Wordlist


def analysis_page(
    wordlist: Wordlist,
    compared: Compared,
    evidence: Evidence,
    recipe: Recipe,
    *,
    model: pl.DataFrame,
    provenance: dict[str, str],
    gqd: float | None,
) -> str:
    return wordlist_report(
        title=wordlist.name,
        tree=evidence.tree,
        alignments=compared.words,
        model=model,
        rejected=wordlist.rejected,
        provenance=provenance,
        gqd=gqd,
    )
