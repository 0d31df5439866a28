"""Climate grids as their publishers lay them out, read a window at a time."""
