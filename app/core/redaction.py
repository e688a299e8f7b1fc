"""Makes outside text safe to store and log: masks secrets, and replaces characters that databases refuse."""

import html
import json
import re
import threading
import traceback
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import chain
from urllib.parse import quote, quote_plus, unquote

from app.core.errors import RelayError

MASK = "***"

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_SCHEME = re.compile(r"^\w+://")
_WORD = re.compile(r"[^\W_]+")
# A shorter word is found inside other words by chance.
_MIN_PART = 4
_LABEL = r"(?:secret[_ -]?key(?:__c)?|access_token|client_secret)"
# The value after a label such as "secretKey": in JSON (even truncated or inside a string), XML or a form.
_LABELLED = re.compile(
    rf"""{_LABEL}\\?["']?\s*[:=>]\s*"""
    r"""(?:"((?:[^"\\]|\\.)+)|\\?["']?([^\s"'\\<&,;{}\[\]]+))""",
    re.IGNORECASE,
)


def storable(text: str, limit: int) -> str:
    """At most `limit` bytes of `text`, without NUL and lone surrogates, which PostgreSQL refuses."""
    return _UNSTORABLE.sub("\ufffd", text[:limit]).encode()[:limit].decode(errors="ignore")


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._configured = tuple(secrets)
        self._tokens: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=8))
        self._learning = threading.Lock()
        self._secrets = _nested_spellings(self._configured)

    def learn(self, token: str, issuer: str = "salesforce") -> None:
        """Mask this access token from now on. Only the latest tokens of each issuer are kept."""
        with self._learning:
            if len(token) >= 8 and token not in self._tokens[issuer]:
                self._tokens[issuer].append(token)
                self._secrets = _nested_spellings(chain(self._configured, *self._tokens.values()))

    def known(self, text: str) -> str:
        """Mask the configured secrets and the learnt tokens."""
        return _mask(text, self._secrets)

    def parts(self, text: str) -> str:
        """Like `known`, and also mask each word that is a part of a configured secret.

        For libraries' messages. A library that is given a URL may quote any piece of it, decoded, shortened
        or in another letter case. This masks harmless words too, so it is not used on our own text.
        """
        secrets = [_SCHEME.sub("", secret) for secret in self._configured]
        parts = set(_WORD.findall(" ".join([*secrets, *map(unquote, secrets)]).casefold()))

        def masked(word: re.Match[str]) -> str:
            return MASK if any(_overlap(word[0].casefold(), part) for part in parts) else word[0]

        return _WORD.sub(masked, self.known(text))

    def __call__(self, text: str, *also: str, limit: int = 2048) -> str:
        """Mask the known secrets, the values in `also` and labelled secrets, then truncate to `limit`.

        Truncating first could cut a secret in two, and the part that is left would not be masked.
        """
        return self.each([text], also, limit)[0]

    def each(self, texts: Sequence[str], also: Iterable[str], limit: int) -> list[str]:
        """The same for many texts. It spells out `also` only once, since that may be hundreds of keys."""
        known = self._secrets | _spellings(also) if texts else set()
        return [storable(_mask(text, known | _spellings(labelled_keys(text))), limit) for text in texts]

    def describe(self, error: BaseException) -> tuple[str, str | None]:
        """An error as one line, and its traceback unless it is an error that we expect."""
        if isinstance(error, RelayError):
            return self(str(error)), None
        lines = "".join(traceback.format_exception(error))
        return self(f"{type(error).__name__}: {error}"), self(lines, limit=20_000)


def labelled_keys(text: str) -> list[str]:
    """The values in `text` that follow a label such as "secretKey" or "access_token"."""
    values = [quoted or bare for quoted, bare in _LABELLED.findall(text)[:20]]
    return [value for value in values if value != "null"]


def mask_after_label(text: str) -> str:
    """Mask everything after the first label of a secret."""
    return re.sub(rf"(?is)({_LABEL}).+", rf"\1 {MASK}", text, count=1)


def _nested_spellings(secrets: Iterable[str]) -> set[str]:
    """A secret may be escaped twice, as in a URL inside JSON."""
    return _spellings(_spellings(secrets))


def _spellings(secrets: Iterable[str]) -> set[str]:
    """Each secret as it is, and as JSON, URLs and HTML escape it."""
    return {
        spelling
        for secret in secrets
        if secret.strip("*")
        for spelling in (
            secret,
            json.dumps(secret)[1:-1],
            json.dumps(secret, ensure_ascii=False)[1:-1],
            json.dumps(secret)[1:-1].replace("/", "\\/"),
            quote(secret, safe="", errors="replace"),
            quote_plus(secret, errors="replace"),
            html.escape(secret),
        )
    }


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return shorter == longer or (len(shorter) >= _MIN_PART and shorter in longer)


def _mask(text: str, secrets: set[str]) -> str:
    # Longest first, since one may contain another.
    for secret in sorted((each for each in secrets if each in text), key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text
