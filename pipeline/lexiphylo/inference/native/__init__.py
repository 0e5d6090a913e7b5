"""The built-in maximum-likelihood engine."""
