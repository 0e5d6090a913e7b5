"""New word lists among known languages: their relatives, their place on a tree, and wrong labels."""
