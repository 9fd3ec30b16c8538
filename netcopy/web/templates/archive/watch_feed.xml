<?xml version="1.0" encoding="UTF-8"?>
{% import "macros.html" as macros with context %}
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ token.urn }}</id>
  <title type="text">Watching {{ watch.subject }}</title>
  <updated>{{ (events.values() | map(attribute="happened_at") | max or watch.added_at).isoformat() }}</updated>
  <author><name>{{ web.title }}</name></author>
  <link rel="self" type="application/atom+xml" href="{{ origin }}{{ watch.feed }}"/>
  {% for number, event in events.items() %}
  <entry>
    <id>{{ token.urn }}#{{ number }}</id>
    <title type="text">{{ event.heading }}</title>
    <updated>{{ event.happened_at.isoformat() }}</updated>
    <category term="{{ event.kind }}"/>
    <link rel="alternate" type="text/html" href="{{ paths.event_link(origin, event) }}"/>
    <link rel="related" href="{{ event.url }}"/>
    <content type="xhtml">{{ macros.feed_lines(event.lines or [event.url]) }}</content>
  </entry>
  {% endfor %}
</feed>
