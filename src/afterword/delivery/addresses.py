"""Addresses of people and servers, as they are typed. Errors never repeat a server's: it holds a password."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Literal, Self
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlsplit

from afterword.domain.wording import one_line

_ATOM = r"[^\s\x00-\x1f\x7f()<>\[\]:;@\\,.\"]+"
_MAILBOX = re.compile(rf"(?P<local>{_ATOM}(?:\.{_ATOM})*)@(?P<domain>[\w-]+(?:\.[\w-]+)*)")
_NAMED = re.compile(r"(?P<name>[^<>@]*)<(?P<address>[^<>]*)>")
_MAX_ADDRESS_LENGTH = 254
_ESCAPE_HINT = "In a password, write / as %2F, ? as %3F, # as %23, [ as %5B, ] as %5D and % as %25"


def mailbox(text: str) -> str | None:
    """The one address in `a@b`, `Name <a@b>` or `mailto:a@b`, with its domain in ASCII. None for all else."""
    named = _NAMED.fullmatch(text := text.strip())
    found = _MAILBOX.fullmatch((named["address"].strip() if named else text).removeprefix("mailto:"))
    # Python's header parser would decode "=?...?=" in an address, into another address.
    if found is None or len(found[0]) > _MAX_ADDRESS_LENGTH or "=?" in found["local"]:
        return None
    domain = found["domain"].lower()
    if not domain.isascii():
        import idna  # The standard library's older rules send straße.de to strasse.de.

        try:
            domain = idna.encode(domain, uts46=True).decode()
        except UnicodeError:
            return None
    return f"{found['local']}@{domain}"


def sender_address(text: str) -> tuple[str, str]:
    """The name and the address."""
    address = mailbox(text)
    if address is None:
        raise ValueError("should be an address such as `Afterword <notes@example.org>`")
    named = _NAMED.fullmatch(text.strip())
    return (one_line(named["name"]).strip('"') if named else "") or "Afterword", address


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _split(url: str, schemes: tuple[str, ...], example: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and not parts.fragment:
            return parts
    except ValueError:
        pass
    raise ValueError(f"should look like {example}. {_ESCAPE_HINT}")


def web_address(url: str) -> SplitResult:
    parts = _split(url, ("http", "https"), "https://host/path")
    if parts.username and parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise ValueError("would send its password in the clear. Use https://")
    return parts


@dataclass(frozen=True, slots=True)
class Login:
    user: str
    password: str = field(repr=False)


def _login(parts: SplitResult) -> Login | None:
    return Login(unquote(parts.username), unquote(parts.password or "")) if parts.username else None


@dataclass(frozen=True, slots=True)
class SmtpAddress:
    host: str
    port: int
    tls: Literal["implicit", "starttls", "off"]
    login: Login | None

    @classmethod
    def parse(cls, url: str) -> Self:
        example = "smtp://user:password@host:587 or smtps://user:password@host:465"
        parts = _split(url, ("smtp", "smtps"), example)
        host, login, query = parts.hostname or "", _login(parts), dict(parse_qsl(parts.query))
        if parts.path.strip("/") or (parts.query and query != {"tls": "off"}):
            raise ValueError(f"should look like {example}. {_ESCAPE_HINT}")
        if query and login and not is_loopback(host):
            raise ValueError("would send its password in the clear. Remove tls=off")
        # Port 465 speaks TLS from the first byte, whatever the scheme says.
        if parts.scheme == "smtps" or parts.port == 465:
            return cls(host, parts.port or 465, "implicit", login)
        return cls(host, parts.port or 587, "off" if query else "starttls", login)


@dataclass(frozen=True, slots=True)
class DriveAddress:
    origin: str
    folder: tuple[str, ...]
    """The steps of its path, unescaped."""
    login: Login | None

    @classmethod
    def parse(cls, url: str) -> Self:
        parts = web_address(url)
        if parts.query:
            raise ValueError(f"should be the WebDAV address of a folder, with no query. {_ESCAPE_HINT}")
        folder = tuple(unquote(step) for step in parts.path.split("/") if step)
        return cls(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", folder, _login(parts))

    def url(self, *steps: str) -> str:
        return f"{self.origin}/{'/'.join(quote(step, safe='@') for step in steps)}"
