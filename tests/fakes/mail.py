"""A real SMTP server on loopback that keeps what it is given."""

import email
import email.policy
import ssl
from contextlib import contextmanager

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support import free_port

USER, PASSWORD = "bot", "p@ss/w0rd"
LOGIN = "bot:p%40ss%2Fw0rd"
GREYLISTED = "451 Greylisted"


class Mailbox:
    def __init__(self):
        self.received = []  # (recipient, message)
        self.refusals = {}  # recipient: reply
        self.refused_senders = set()
        self.deferred_step = None  # the command that is answered with "try again later"
        self.on_mail = lambda: None  # runs while the sender waits for the server's answer

    async def handle_EHLO(self, server, session, envelope, hostname, replies):
        if self.deferred_step == "EHLO":
            return [GREYLISTED]
        session.host_name = hostname
        return replies

    async def handle_HELO(self, server, session, envelope, hostname):
        (reply,) = await self.handle_EHLO(server, session, envelope, hostname, ["250 OK"])
        return reply

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self.deferred_step == "MAIL":
            return GREYLISTED
        if address in self.refused_senders:
            return "553 Not your address"
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.deferred_step == "RCPT":
            return GREYLISTED
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.deferred_step == "DATA":
            return GREYLISTED
        self.on_mail()
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.received += [(recipient, message) for recipient in envelope.rcpt_tos]
        return "250 OK"


def _check_login(server, session, envelope, mechanism, given):
    right = (given.login.decode(), given.password.decode()) == (USER, PASSWORD)
    return AuthResult(success=right, handled=False)


@contextmanager
def mail_server(scheme="smtp", certificate=None):
    options = {}
    if certificate:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(context)
        options = {"authenticator": _check_login}
        if scheme == "smtps":
            options |= {"ssl_context": context, "auth_require_tls": False}
        else:
            options |= {"tls_context": context, "require_starttls": True, "auth_required": True}
    mailbox = Mailbox()
    mailbox.port = free_port()
    controller = Controller(mailbox, "127.0.0.1", mailbox.port, server_hostname="mail", **options)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
