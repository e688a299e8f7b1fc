"""How a secret waits in the database: encrypted with the newest STORAGE_KEY, or as it is if there is none.

A sealed text begins with a mark of its key, so that SQL can tell which keys are in use.
"""

import json
from base64 import urlsafe_b64encode
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256

from cryptography.fernet import Fernet, InvalidToken

from app.core.errors import RelayError

# An unencrypted secret is a JSON string, so that the databases can store any text.
PLAIN = '"'


class Sealer:
    def __init__(self, keys: Sequence[str]) -> None:
        self._ciphers = dict(map(_mark_and_cipher, keys))
        # The beginnings of the texts that it can read. It writes the first kind.
        self.marks = (*self._ciphers, PLAIN)

    def seal(self, secret: str) -> str:
        text, mark = json.dumps(secret), self.marks[0]
        return text if mark == PLAIN else mark + self._ciphers[mark].encrypt(text.encode()).decode()

    def open(self, sealed: str) -> str:
        if sealed.startswith(PLAIN):
            return str(json.loads(sealed))
        mark, colon, token = sealed.partition(":")
        try:
            return str(json.loads(self._ciphers[mark + colon].decrypt(token)))
        except (KeyError, InvalidToken):
            raise RelayError(
                "a stored key cannot be read; give this worker every CASERELAY_STORAGE_KEY"
            ) from None


@lru_cache(maxsize=16)
def _mark_and_cipher(key: str) -> tuple[str, Fernet]:
    """Keys are long and random, so one hash derives each of the two."""
    mark = sha256(f"mark/{key}".encode()).hexdigest()[:12]
    return f"{mark}:", Fernet(urlsafe_b64encode(sha256(f"cipher/{key}".encode()).digest()))
