"""Many map jobs from one job file."""
