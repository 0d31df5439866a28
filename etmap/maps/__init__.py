"""Sources of values at any place, the job that maps them, and the summary of its maps."""
