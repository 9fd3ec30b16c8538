"""Watches: what people want to be told of, and where.

manage.py adds and removes them. The triggers of notifier/triggers.sql then note what happens to
their pages and sites, and the notifier sends word of it.
"""
