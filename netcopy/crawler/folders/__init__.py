"""Folders on disk, crawled under `file:` URLs.

All folders are one host of the frontier. Visiting a seed scans its tree, and makes the files due
that are new, changed or gone. Visiting a file then reads it.
"""
