"""The sources whose glottocode may be wrong."""

from polars import Float64, Int32, String

from lexiphylo.tables.table import Table

SUSPECTS = Table(
    "suspects",
    "doculect of the run that resembles another family, and not its own",
    {
        "dataset": (String, "The dataset's folder name"),
        "doculect": (String, "The variety's id in the dataset"),
        "glottocode": (String, "The language that its words count for"),
        "name": (String, "Glottolog's name for the code that it bears"),
        "family": (String, "The family of that code"),
        "family_name": (String, "That family's name"),
        "own_score": (Float64, "Its best score with another language of that family; null if there is none"),
        "resembles": (String, "The language of another family that it is most similar to"),
        "resembles_name": (String, "Glottolog's name for that language"),
        "resembles_family": (String, "That language's family"),
        "resembles_family_name": (String, "That family's name"),
        "score": (Float64, "With that language, in standard errors above chance"),
        "similarity": (Float64, "To that language, from 0 for chance to 1"),
        "concepts": (Int32, "How many of the core concepts the two were compared on"),
    },
)
