"""The proctor checks that each site answers, and turns what it finds into outages and votes.

One thread (bot.py) takes due sites from `watch` and records the results. Each check runs on a
thread of its own (checking.py): it asks the site between crawlers' turns (asking.py), and before
laying blame it asks others (references.py). What the answers mean is decided in verdicts.py.
"""
