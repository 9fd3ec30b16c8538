"""Requests that have no row in the queue, and must be as polite as those that have.

An errand borrows a host's turn from the frontier (desk.py), so it never meets a crawler there.
`live` and `focus train` run theirs through a courier (courier.py); a browser borrows directly.
"""
