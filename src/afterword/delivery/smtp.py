"""Hands a message to the mail server."""

import re
import smtplib
import ssl
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from afterword.delivery.addresses import Login, SmtpAddress, is_loopback
from afterword.delivery.connections import verifying_context
from afterword.domain.delivery import ADDRESS_REFUSED
from afterword.domain.errors import Hopeless, Problem
from afterword.domain.wording import one_line

_GREETING_TIMEOUT_S = 30  # servers pause before they greet, to catch spammers
_COMMAND_TIMEOUT_S = 120
# A server may scan a message before it answers, and giving up early would send it twice (RFC 5321, 4.5.3.2).
_MESSAGE_TIMEOUT_S = 600
# Postfix and Exim keep what they have against the sender, or against relaying, until a recipient is named.
_NOT_THE_RECIPIENTS_FAULT = re.compile(rb"\b5\.(7\.\d+|1\.[78])\b|\b(sender|relay(ing)?) ", re.IGNORECASE)


class Unconfirmed(Problem):
    """The connection broke while the message was being handed over, so it may have arrived."""


def _refusal(opening: str, code: int, reply: bytes | str, remedy: str = "") -> Problem:
    said = one_line(reply.decode(errors="replace") if isinstance(reply, bytes) else reply)[:300].rstrip(".")
    return (Hopeless if code >= 500 else Problem)(f"{opening} {code} {said}.", remedy)


@dataclass(frozen=True, slots=True)
class MailServer:
    address: SmtpAddress
    ca_file: Path | None

    def greet(self) -> bool:
        """Connect and log in. True if the connection was encrypted."""
        with self._session() as session:
            return isinstance(session.sock, ssl.SSLSocket)

    def send(self, message: bytes, sender: str, recipient: str) -> None:
        with self._session() as session:
            assert session.sock is not None
            session.sock.settimeout(_COMMAND_TIMEOUT_S)
            options = [] if (sender + recipient).isascii() else ["SMTPUTF8"]
            if options and not session.has_extn("SMTPUTF8"):
                raise Hopeless(f"{ADDRESS_REFUSED} it takes only Latin letters before the @.")
            code, reply = session.mail(sender, options)
            if code != 250:
                remedy = "Check the login in AFTERWORD_SMTP_URL, and AFTERWORD_MAIL_FROM."
                raise _refusal(f"The mail server refused the sender {sender}:", code, reply, remedy)
            code, reply = session.rcpt(recipient)
            if code not in (250, 251):
                # 530 is a server that wants a login.
                personal = code >= 500 and code != 530 and not _NOT_THE_RECIPIENTS_FAULT.search(reply)
                raise _refusal(ADDRESS_REFUSED if personal else "The mail server said:", code, reply)
            session.sock.settimeout(_MESSAGE_TIMEOUT_S)
            try:
                code, reply = session.data(message)
            except smtplib.SMTPServerDisconnected as error:
                raise Unconfirmed(f"The mail server did not confirm the message: {error}.") from error
            if code != 250:
                raise _refusal("The mail server refused the message:", code, reply)

    @contextmanager
    def _session(self) -> Iterator[smtplib.SMTP]:
        where = f"The mail server {self.address.host}:{self.address.port}"
        try:
            with closing(self._connect()) as session:
                self._secure(session, where)
                if self.address.login:
                    _log_in(session, self.address.login)
                yield session
                with suppress(OSError):  # the message is accepted, however the goodbye goes
                    session.quit()
        except smtplib.SMTPAuthenticationError as error:
            remedy = "Check AFTERWORD_SMTP_URL. Many providers want an app password."
            raise _refusal(
                f"{where} refused the login:", error.smtp_code, error.smtp_error, remedy
            ) from error
        except smtplib.SMTPResponseException as error:
            raise _refusal(f"{where} said:", error.smtp_code, error.smtp_error) from error
        except smtplib.SMTPNotSupportedError as error:
            raise Hopeless(f"{where} takes no login.", "Remove it from AFTERWORD_SMTP_URL.") from error
        except ssl.SSLCertVerificationError as error:
            raise Hopeless(
                f"{where} has a certificate that cannot be trusted: {error.verify_message.rstrip('.')}.",
                "For a private authority, set AFTERWORD_DELIVERY_CA_FILE.",
            ) from error
        except OSError as error:
            cause = (error.strerror or str(error)).rstrip(".")
            raise Problem(
                f"{where} cannot be reached: {cause}.", "Check it, and AFTERWORD_SMTP_URL."
            ) from error

    def _connect(self) -> smtplib.SMTP:
        host, port = self.address.host, self.address.port
        if self.address.tls == "implicit":
            context = verifying_context(self.ca_file)
            return smtplib.SMTP_SSL(host, port, timeout=_GREETING_TIMEOUT_S, context=context)
        return smtplib.SMTP(host, port, timeout=_GREETING_TIMEOUT_S)

    def _secure(self, session: smtplib.SMTP, where: str) -> None:
        session.ehlo_or_helo_if_needed()
        if self.address.tls != "starttls":
            return
        if session.has_extn("STARTTLS"):
            session.starttls(context=verifying_context(self.ca_file))
            session.ehlo()
        elif not is_loopback(self.address.host):
            raise Hopeless(
                f"{where} offers no encryption.",
                "For a relay on a trusted network that needs no login, end AFTERWORD_SMTP_URL with ?tls=off.",
            )


def _log_in(session: smtplib.SMTP, login: Login) -> None:
    if (login.user + login.password).isascii():
        session.login(login.user, login.password)
        return
    # smtplib encodes a login as ASCII, though PLAIN (RFC 4616) is UTF-8.
    code, reply = session.docmd(
        "AUTH PLAIN", b64encode(f"\0{login.user}\0{login.password}".encode()).decode()
    )
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, reply)
