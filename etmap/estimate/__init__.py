"""ET0 at stations: the choice of method, the boosted model and its rivals."""
