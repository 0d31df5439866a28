"""Stations as a source of maps: their values, their network, and how far to trust them."""
