"""Argon2id, with the costs that OWASP's password storage guide gives."""

import threading
import unicodedata

from pwdlib.hashers.argon2 import Argon2Hasher

from afterword.domain.errors import UnusableInput

MIN_PASSWORD_LENGTH = 10
MAX_PASSWORD_LENGTH = 1000

_hasher = Argon2Hasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
_one_at_a_time = threading.Lock()  # a burst of sign-ins must not take 19 MB each


def hash_password(password: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise UnusableInput(
            f"A password has {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters.",
            "A few words make a good one.",
        )
    with _one_at_a_time:
        return _hasher.hash(_as_bytes(password))


def is_password(password: str, stored_hash: str | None) -> bool:
    """Takes as long without a hash, so that the time does not tell which accounts exist."""
    with _one_at_a_time:
        if stored_hash is None:
            _hasher.hash(_as_bytes(password))
            return False
        return _hasher.verify(_as_bytes(password), stored_hash)


def _as_bytes(password: str) -> bytes:
    # Keyboards differ in how they compose й and é.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")
