"""The tables that the general Markov analyses read."""
