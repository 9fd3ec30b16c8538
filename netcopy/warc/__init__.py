"""WARC files out (exporting.py) and in (importing.py).

On the way in, records.py frames a file's records, captures.py and messages.py read what each says
about a page, and timeline.py fits that into the page's history.
"""
