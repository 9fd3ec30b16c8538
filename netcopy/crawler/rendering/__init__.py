"""Pages that only a browser can read.

The browser (chromium.py) has no network. A tab (tab.py) hands each of its requests to a gateway
(gateway.py), which makes it on the crawler's own line or refuses it. renderer.py is what a turn
sees of all this. Only chromium.py and tab.py need Playwright, and they are imported on first use.
"""
