"""A topical crawl: the query alone guides it, and nothing is stored."""
