"""The ways in which a meeting comes in: from disk, live in chunks, or as an upload."""
