"""People's corrections to a transcript, and search over the corrected text."""
