"""FAO-56 equations on plain arrays."""
