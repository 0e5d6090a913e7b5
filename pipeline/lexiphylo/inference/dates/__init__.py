"""Ages in years, from a relaxed clock and calibrations."""
