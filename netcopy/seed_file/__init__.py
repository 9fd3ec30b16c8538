"""Seeds, pins, synonyms, boosts and watches as a TOML file that can be kept in git.

`schema` says what a file may hold, `state` reads a home in those terms, `secrets` turns secrets
into references and back, and `plan` finds and makes the changes that bring a home to a file.
"""
