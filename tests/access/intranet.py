"""A small intranet, whose restricted pages alone hold the names of some animals."""

import re

from tests.support.corpus import link, page
from tests.support.web import Reply, redirect

SECRET = re.compile(r"(?i)quokka|wombat|platypus|numbat|echidna|budgeting|personnel|strongroom")
BEHIND_PROXY = {
    "web__trusted_proxies": '["127.0.0.1"]',
    "web__user_header": "X-User",
    "web__groups_header": "X-Groups",
    "web__editor_groups": '["search-editors"]',
    "web__operator_groups": '["search-admins"]',
}


def member_of(groups):
    return {"X-User": "kim", "X-Groups": groups}


def public_pages(edition=""):
    links = "".join(map(link, ("/leave", "/canteen", "/guide/v1/", "/moved", "/hr/")))
    return {
        "/": page("front", links, title="Intranet"),
        "/leave": page("leave", f"<p>Ask for holiday {edition} within budget.", title="Leave"),
        "/canteen": page("canteen", "<p>Lunch is at noon.", title="Canteen"),
        "/guide/v1/": page("guide", "<p>The guide.", title="Guide"),
        "/moved": redirect("/hr/old"),
    }


def hr_pages(animal):
    body = f"<h1>Quokka</h1><p>Holiday pay of {animal}: quokka budgeting. <img src=dot.svg>"
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><title>wombat</title></svg>'
    return {
        "/hr/": page("hr", link("quokka") + link("/canteen", "echidna"), title="Staff"),
        "/hr/old": redirect("/hr/quokka"),
        "/hr/quokka": page(
            "quokka", body, title="Quokka", head='<link rel="stylesheet" href="hr.css">'
        ),
        "/hr/hr.css": Reply("h1 { color: green }", headers={"Content-Type": "text/css"}),
        "/hr/dot.svg": Reply(svg, headers={"Content-Type": "image/svg+xml"}),
    }
