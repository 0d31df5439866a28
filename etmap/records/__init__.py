"""Station records: readers, quality checks and aggregation."""
