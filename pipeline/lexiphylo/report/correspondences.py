"""The sound correspondences that a model has learned, as a heat map and a ranking."""

import polars as pl

from lexiphylo.report.page import Section, csv_file, render
from lexiphylo.report.sounds import SOUND_COLOURS, SOUND_EXAMPLES

_PARTNERS, _GAP_SOUNDS = 4, 10
_FAVOURED, _AVOIDED = (20, 80, 150), (200, 105, 40)


def correspondence_section(model: pl.DataFrame, *, with_files: bool = False) -> Section | None:
    """From the pair HMM's `log_odds` and `gap` rows; nothing if the model has none."""
    shown = model.filter(pl.col("first").is_in(list(SOUND_COLOURS)), pl.col("value").is_finite())
    ranked = shown.sort("value", "first", "second", descending=[True, False, False])
    odds = ranked.filter(pl.col("second").is_in(list(SOUND_COLOURS)), parameter="log_odds")
    if odds.is_empty():
        return None
    odds = odds.select("first", "second", log_odds="value")
    attested = {*odds["first"], *odds["second"]}
    sounds = [sound for sound in SOUND_COLOURS if sound in attested]
    partners: dict[str, list[tuple[str, float]]] = {sound: [] for sound in sounds}
    for first, second, value in odds.iter_rows():
        if first != second and len(partners[first]) < _PARTNERS:
            partners[first].append((second, value))
    picture = _heat_map(odds, sounds)
    files = {}
    if with_files:
        files = {
            "figures/correspondences.svg": picture.encode(),
            "tables/correspondences.csv": csv_file(odds),
        }
    html = render(
        "correspondences.html",
        picture=picture,
        partners=partners,
        gaps=ranked.filter(parameter="gap")["first"].head(_GAP_SOUNDS).to_list(),
        colours=SOUND_COLOURS,
        examples=SOUND_EXAMPLES,
        files=files,
    )
    return Section("correspondences", "Sound model", html, files)


def _heat_map(odds: pl.DataFrame, sounds: list[str]) -> str:
    place = {sound: index for index, sound in enumerate(sounds)}
    # Rare sounds reach extreme odds, which would wash out all the others.
    limit = max(round(odds.select(pl.col("log_odds").abs().quantile(0.97)).item()), 1)
    cells = [
        (place[second], place[first], _shade(value / limit), f"{first} : {second} {value:+.1f}")
        for first, second, value in odds.iter_rows()
    ]
    return render(
        "correspondences.svg",
        sounds=sounds,
        colours=SOUND_COLOURS,
        cells=cells,
        limit=limit,
        ramp=[_shade(step / 10) for step in range(-10, 11)],
    )


def _shade(share: float) -> str:
    # Most pairs are disfavoured, so that side is kept pale.
    ink, strength = (_FAVOURED, min(share, 1) ** 0.7) if share > 0 else (_AVOIDED, 0.6 * min(-share, 1))
    return "#" + bytes(round(255 + (channel - 255) * strength) for channel in ink).hex()
