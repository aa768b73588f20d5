"""How sessions, tokens and links are stored."""

import hashlib


def digest(secret: str) -> str:
    """Each has at least 192 random bits, which need neither a salt nor a slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
