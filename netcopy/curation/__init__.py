"""Pins, synonyms and boosts, and the log of queries that tells editors where those are needed.

search/curation.sql and search/word_variants.sql apply them as a query runs.
"""
