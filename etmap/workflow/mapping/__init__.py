"""The stages of one map job, from its settings to its folder."""
