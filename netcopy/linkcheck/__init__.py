"""The checks of `netcopy broken` that go beyond the crawl.

survey.py finds what the stored pages refer to, and looks fragments up in the stored targets.
checker.py asks for the other URLs. Failures are kept, and reports/broken_links.sql judges them.
"""
