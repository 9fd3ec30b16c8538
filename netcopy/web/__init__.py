"""The web pages. Like the commands, they read requests and show results; the rules live below.

`app` puts the routes together: `searching`, `api`, `timelines`, `replay`, `desk` and `monitoring`.
Every request passes `guard`, and then `logins` where its route needs a role.
"""
