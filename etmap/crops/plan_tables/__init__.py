"""Reading a cropping plan from a table."""
