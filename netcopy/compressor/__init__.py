"""The bot that packs the loose pages of large sites, and rewrites packs that are mostly dead."""
