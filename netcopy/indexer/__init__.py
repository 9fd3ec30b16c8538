"""The indexer takes pages from `ready_to_parse` and derives all that `search()` reads.

A batch is read from the store (reading.py), laid out as passages (layout.py), weighed into keywords
(keywords.py) and written in one transaction (writing.py). When it has time, it settles what depends
on other pages: templates, votes and link text, and the merging of postings.
"""
