"""What one word list's analysis hands to its report."""

from importlib.metadata import version

import polars as pl

from lexiphylo.analysis.comparison import Compared
from lexiphylo.analysis.evidence import Evidence
from lexiphylo.analysis.recipe import Recipe
from lexiphylo.corpus.glottolog import Glottolog
from lexiphylo.inference.dates.result import Dates
from lexiphylo.report.languages import describe_languages
from lexiphylo.report.methods import Procedure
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
    dates: Dates | None = None,
    glottolog: Glottolog | None = None,
) -> str:
    words, kinship = compared.words.rename({"source": "dataset"}), compared.kinship
    procedure = Procedure(
        "default",
        version("lexiphylo"),
        recipe.seed,
        words,
        model="packaged" if provenance["Pair HMM"] == "packaged" else "given",
        groups=kinship.groups,
        thin=kinship.thin,
        one_family=not kinship.is_tested,
        loans=not (wordlist.rejected["reason"] == "loan").any(),
        likelihood=recipe.likelihood,
        searches=recipe.searches,
        outgroup=recipe.outgroup,
        constrained=recipe.constraint is not None,
        replicates=recipe.bootstrap if (evidence.tree.support >= 0).any() else 0,
        is_dated=dates is not None,
    )
    languages = describe_languages(
        wordlist.language_table.rename({"glottocode": "code"}),
        glottolog.languoids if glottolog else None,
        words.group_by("language", "dataset").len("words").with_columns(doculect="language"),
        kinship.thin,
    )
    sources = wordlist.sources.drop("words").rename({"source": "dataset"})
    return wordlist_report(
        title=wordlist.name,
        tree=evidence.tree,
        alignments=words,
        model=model,
        rejected=wordlist.account.filter(fate="left out").drop("fate"),
        remarks=wordlist.summary(),
        provenance=provenance,
        gqd=gqd,
        procedure=procedure,
        languages=languages,
        datasets=sources.join(words.group_by("dataset").len("words"), "dataset", "left"),
        branch_words=evidence.branch_words,
        correspondences=evidence.correspondences() if evidence.lists_all_pairs else None,
        ages=dates.table if dates else None,
    )
