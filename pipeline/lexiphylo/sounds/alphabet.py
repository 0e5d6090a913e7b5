"""The ASJP alphabet, in which every word is written once it has been read."""

from lexiphylo.errors import LexiphyloError

#: The kernels pack each sound of a word into this many bits.
SOUND_BITS = 6

#: The most sounds a word may have: edit distances keep a bit for each. Anything longer is a phrase.
MAX_WORD_LENGTH = 64


class Alphabet(str):
    """Sound classes, one letter each, whose positions are their codes. The code after the last is a gap's."""

    __slots__ = ()

    def __new__(cls, letters: str) -> "Alphabet":
        if not 0 < len(letters) < 2**SOUND_BITS:
            raise LexiphyloError(
                f"an alphabet of {len(letters)} sounds cannot be packed; give 1 to {2**SOUND_BITS - 1}"
            )
        if len(set(letters)) < len(letters) or not all("!" <= one <= "~" and one != "-" for one in letters):
            raise LexiphyloError(f"{letters!r} is no alphabet; give distinct ASCII symbols other than -")
        return super().__new__(cls, letters)


#: The 41 sound classes, consonants first, as lingpy spells them: H and I stand for ASJP's 5 and 3.
#: lingpy files ASJP's X under G and its 4 under n, so those two letters stay unused.
ASJP = Alphabet("pbfvmw8tdszcnrlSZCjTHykgxNqGX7hL4!ieEIauo")
