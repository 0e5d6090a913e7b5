"""The figures of Tables 5 to 8 in Gerhard Jäger (2025), *Beyond cognacy*. They are his, not ours."""

import polars as pl

METHODS = ("cc", "pmi", "msa")
BEST = "msa"

FULL = pl.DataFrame(
    {
        "method": METHODS,
        "languages": (928, 928, 928),
        "characters": (25_913, 41_013, 46_409),
        "gqd": (0.188, 0.062, 0.042),
        "aic": (105_340.0, 104_903.0, 104_752.0),
        "difficulty": (0.59, 0.63, 0.45),
    }
)

_SUMMARY = ("method", "subsets", "gqd", "gqd_sd", "aic", "aic_sd", "difficulty", "difficulty_sd")
SAMPLES = pl.DataFrame(
    [
        ("cc", 100, 0.227, 0.077, 151.0, 115.0, 0.486, 0.030),
        ("pmi", 100, 0.095, 0.030, -28.0, 69.0, 0.326, 0.032),
        ("msa", 100, 0.048, 0.015, -123.0, 66.0, 0.294, 0.021),
    ],
    schema=_SUMMARY,
    orient="row",
)
FAMILIES = pl.DataFrame(
    [
        ("cc", 14, 0.223, 0.130, -1.73, 17.01, 0.401, 0.164),
        ("pmi", 14, 0.221, 0.109, 3.42, 20.43, 0.280, 0.187),
        ("msa", 14, 0.218, 0.109, -1.69, 14.30, 0.203, 0.159),
    ],
    schema=_SUMMARY,
    orient="row",
)

#: Each family's GQD, centred AIC and difficulty, for the three `METHODS`.
_BY_FAMILY = {
    "Afro-Asiatic": ((0.455, 0.195, 0.211), (12.635, 8.841, -21.476), (0.42, 0.26, 0.10)),
    "Arawakan": ((0.280, 0.346, 0.317), (0.868, -0.845, -0.023), (0.25, 0.11, 0.08)),
    "Atlantic-Congo": ((0.150, 0.220, 0.235), (-34.076, 15.572, 18.504), (0.68, 0.67, 0.53)),
    "Austroasiatic": ((0.052, 0.093, 0.093), (11.338, -16.115, 4.777), (0.28, 0.31, 0.28)),
    "Austronesian": ((0.161, 0.200, 0.194), (-31.419, 65.299, -33.880), (0.67, 0.60, 0.47)),
    "Chibchan": ((0.118, 0.332, 0.310), (-0.168, -3.895, 4.063), (0.35, 0.36, 0.11)),
    "Dravidian": ((0.312, 0.242, 0.242), (1.196, -0.862, -0.334), (0.39, 0.17, 0.10)),
    "Indo-European": ((0.031, 0.014, 0.005), (1.065, -19.079, 18.015), (0.32, 0.21, 0.14)),
    "Pama-Nyungan": ((0.178, 0.359, 0.299), (-17.375, 13.601, 3.774), (0.54, 0.42, 0.36)),
    "Sino-Tibetan": ((0.230, 0.318, 0.279), (32.455, -13.239, -19.216), (0.59, 0.30, 0.28)),
    "Tucanoan": ((0.421, 0.274, 0.400), (-1.364, 0.758, 0.607), (0.27, 0.03, 0.01)),
    "Tupian": ((0.353, 0.294, 0.266), (-0.187, -0.280, 0.467), (0.39, 0.20, 0.16)),
    "Turkic": ((0.249, 0.117, 0.117), (-1.266, 0.647, 0.618), (0.35, 0.23, 0.17)),
    "Uto-Aztecan": ((0.126, 0.084, 0.083), (2.098, -2.485, 0.388), (0.12, 0.05, 0.05)),
}
BY_FAMILY = pl.DataFrame(
    [(family, *row) for family, scores in _BY_FAMILY.items() for row in zip(METHODS, *scores, strict=True)],
    schema=("family", "method", "gqd", "aic", "difficulty"),
    orient="row",
)
