"""The notifier tells people what their watches have seen.

Triggers (triggers.sql) queue each watched page's new version, and record outages, redirects and
login walls as events. The bot compares the queued versions with those before (comparison.py), which
makes the other events. Each event waits in an outbox for each of its recipients (bot.sql), until
a message (messages.py) that holds it has been sent through apprise (channels.py).
"""
