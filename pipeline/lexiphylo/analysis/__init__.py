"""From words to a tree and its evidence. `tree` calls it, and a job spreads its steps."""
