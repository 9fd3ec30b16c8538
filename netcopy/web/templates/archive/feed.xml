<?xml version="1.0" encoding="UTF-8"?>
{% import "macros.html" as macros with context %}
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ origin }}{{ paths.feed_path(site) }}</id>
  <title type="text">Changes on {{ site or "all sites" }}</title>
  <updated>{{ updated.isoformat() }}</updated>
  <author><name>{{ web.title }}</name></author>
  <link rel="self" type="application/atom+xml" href="{{ origin }}{{ paths.feed_path(site) }}"/>
  <link rel="alternate" type="text/html" href="{{ origin }}{{ paths.changes_path(site) }}"/>
  {% for each in changes %}
  <entry>
    <id>{{ each.id.urn }}</id>
    <title type="text">{{ each.title }}</title>
    <updated>{{ each.fetched_at.isoformat() }}</updated>
    <category term="{{ each.change }}"/>
    <link rel="alternate" type="text/html" href="{{ origin }}{{ paths.change_path(each) }}"/>
    <link rel="related" href="{{ each.url }}"/>
    <summary type="text">{{ {"created": "New page", "deleted": "Deleted", "redirected": "Redirects"}.get(each.change, each.change | capitalize ~ " change") }}: {{ each.url }}{{ " to " ~ each.redirects_to if each.redirects_to }}</summary>
    {% if each.lines %}
    <content type="xhtml">{{ macros.feed_lines(each.lines) }}</content>
    {% endif %}
  </entry>
  {% endfor %}
</feed>
