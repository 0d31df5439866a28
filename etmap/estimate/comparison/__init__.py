"""Thirteen models, scored side by side at held-out stations."""
