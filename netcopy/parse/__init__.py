"""Bytes to text, words and links. Nothing here does I/O."""
