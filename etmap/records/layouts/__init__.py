"""The ways in which people arrange records: months across, tables stacked, a file for each year."""
