"""Climate grids as sources of ET0 and rain."""
