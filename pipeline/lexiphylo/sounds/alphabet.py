"""The ASJP alphabet, in which every word is written once it has been read."""

#: The 41 sound classes, consonants first, as lingpy spells them: H and I stand for ASJP's 5 and 3.
#: lingpy files ASJP's X under G and its 4 under n, so those two letters stay unused.
ASJP = "pbfvmw8tdszcnrlSZCjTHykgxNqGX7hL4!ieEIauo"

#: The most sounds a word may have. Anything longer is a phrase or a comment.
MAX_WORD_LENGTH = 64
