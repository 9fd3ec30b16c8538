"""A self-hosted search engine and archive.

netcopy offers commands, settings and SQL. Its Python modules are private and may change.
"""

__version__ = "0.1.0"
