"""Files to typed tables, against any glossary of columns. Nothing here knows of stations."""
