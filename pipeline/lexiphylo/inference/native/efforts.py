"""How hard each part of a search tries."""

from lexiphylo.inference.native.moves import Effort
from lexiphylo.inference.native.optimiser import Estimate, Optimiser

QUICK = Effort(reach=25.0, doubt=0.0, tolerance=0.3, least_gain=0.1)
THOROUGH = Effort(reach=25.0, doubt=3.0, tolerance=0.1, least_gain=0.02)
WIDE = Effort(reach=50.0, doubt=3.0, tolerance=0.1, least_gain=0.02)
#: Away from the best tree under altered rules, and back under the true ones.
ASTRAY = Effort(reach=10.0, doubt=0.0, tolerance=0.5, least_gain=0.5, secure=10.0)
BACK = Effort(reach=15.0, doubt=3.0, tolerance=0.1, least_gain=0.1, secure=20.0)


def settle(
    optimiser: Optimiser, estimate: Estimate, effort: Effort, tolerance: float, shaky: float = 100.0
) -> None:
    """Move the subtrees whose margins are `shaky`, then fit lengths and model."""
    estimate.due = estimate.margins < shaky
    optimiser.climb(estimate, effort, everywhere=True)
    optimiser.converge(estimate, tolerance)
