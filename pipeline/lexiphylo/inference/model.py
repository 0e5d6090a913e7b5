"""The substitution model. Importing this compiles nothing."""

from dataclasses import dataclass

#: Bounds on a branch's length.
SHORTEST, LONGEST = 1e-6, 100.0
#: In memories: a branch is as good as endless from the first length, and ascertained ones end at the second.
SATURATED, _LONGEST_ASCERTAINED = 8.0, 10.0


@dataclass(frozen=True)
class Model:
    """Two states, with gamma rates of shape `alpha`, and the `frequency` of state 1.

    An `ascertained` model allows for the characters that no taxon has, which no matrix can show. Its
    frequency and branch lengths count those characters too.
    """

    alpha: float
    frequency: float
    ascertained: bool = False

    @property
    def memory(self) -> float:
        """The length over which a character of average rate keeps 1/e of its tie to where it began."""
        return 2 * self.frequency * (1 - self.frequency)

    @property
    def longest(self) -> float:
        """The most that a branch may measure. That of a taxon which shares nothing would have no end."""
        return _LONGEST_ASCERTAINED * self.memory if self.ascertained else LONGEST
