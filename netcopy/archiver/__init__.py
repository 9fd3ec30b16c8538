"""The bot that moves superseded versions to the archive, and drops those that may not be kept."""
