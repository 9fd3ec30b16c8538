"""A Model Context Protocol server, through which assistants search and read. It changes nothing.

`server` declares the tools for the SDK, `answers` writes what they return, and `quoting` marks
crawled text in that. `netcopy mcp` and the route /mcp are its two transports.
"""
