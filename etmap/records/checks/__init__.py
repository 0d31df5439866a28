"""What can be wrong with records, and what is then done with them."""
