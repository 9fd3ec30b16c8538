"""The crawler takes due pages from `to_be_crawled`, saves them, and queues what they link to.

One thread (bot.py) talks to the database. It leases networks and starts a thread for each host's
turn (turn.py), which fetches politely (pacing.py) and judges each answer (outcomes.py). What a page
links to passes through discovery.py, selection.py and families.py on its way back to the queue.

focus/ orders the links of seeds that have a subject, and rendering/ puts pages through a browser.
errands/ lends turns for requests that are not in the queue, such as those of live/.
"""
