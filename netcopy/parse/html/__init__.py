"""HTML, read as a browser shows it. `reading` and `skimming` are the two ways in."""
