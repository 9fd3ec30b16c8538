"""PDF, office files, e-books, Markdown and CSV, read by other people's libraries.

Those are native code and may crash, hang or swell on a bad file, so they run in a child process.
`assembly` and `isolation` are the parent's side. `worker` is the child, which calls `pdf`, `office`
and `markdown`, and answers in `messages`.
"""
