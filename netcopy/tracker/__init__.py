"""The tracker. Hits from its script and from logs become daily counts, and those become ratings."""
