"""Looking after the database and the store as a whole: check, backup and restore."""
