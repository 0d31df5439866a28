"""The bundled world climate, and reading climate grids."""
