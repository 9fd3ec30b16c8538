"""A page or document as Markdown, for assistants and `netcopy read`.

`main_content` keeps the elements that the indexer takes for the page's own, and `simplification`
reduces them to what Markdown can hold. `conversion` turns them into blocks under their headings,
and `sections` picks and divides those. `reader` is the way in.
"""
