"""The pair HMM: its parameters, scoring, alignment and training."""
