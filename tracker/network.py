"""Outgoing connections: whose certificates are trusted, the proxies, and why one fails."""

import os
import re
import ssl
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx
import truststore

from tracker.errors import SourceError

# After one of these, the request has not reached its host.
NO_CONNECTION = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)

_SOCKS_SCHEMES = ("socks5", "socks5h")
_PROXY_SCHEMES = ("http", "https", *_SOCKS_SCHEMES)
_STATUS = re.compile(r"[0-9]{3}\b")


class NetworkSettingError(SourceError):
    """A certificate or proxy variable cannot be used. No message quotes a proxy's URL."""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """Why no connection was made, and what to do. It reads as the end of a sentence."""

    cause: str
    cure: str

    def __str__(self) -> str:
        return f"({self.cause}); {self.cure}."


def tls_context() -> ssl.SSLContext:
    """A context that trusts the system's store, SSL_CERT_FILE and SSL_CERT_DIR."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    # OpenSSL reads both variables itself, but passes over a wrong one in silence.
    file = os.environ.get("SSL_CERT_FILE")
    if file:
        try:
            context.load_verify_locations(cafile=file)
        except OSError as error:
            cause = "not PEM" if isinstance(error, ssl.SSLError) else error.strerror
            raise NetworkSettingError(
                f"SSL_CERT_FILE names {file}, which cannot be read ({cause}); "
                "name a file of PEM certificates, or unset it."
            ) from None
        return context  # it may be all that is needed, so a stale folder beside it is no fault

    folders = os.environ.get("SSL_CERT_DIR")
    if folders and not any(_is_folder(folder) for folder in folders.split(os.pathsep)):
        raise NetworkSettingError(
            f"SSL_CERT_DIR names {folders}, which is no folder; correct it, or unset it."
        )
    return context


def http_client(*, timeout: httpx.Timeout, headers: dict[str, str] | None = None) -> httpx.Client:
    """A client with `tls_context` and the environment's proxies. Raises NetworkSettingError."""
    check_proxies()
    try:
        return httpx.Client(
            headers=headers,
            timeout=timeout,
            verify=tls_context(),
            event_hooks={"response": [_raise_if_proxy_wants_login]},
        )
    except httpx.InvalidURL:  # the proxies have passed, which leaves the exceptions to them
        raise NetworkSettingError(
            f"{_variable('no')} has an entry that cannot be read; list host names and addresses "
            "with commas between them, and IPv6 addresses without brackets or ranges."
        ) from None


def check_proxies() -> None:
    """Raise NetworkSettingError for a proxy variable that is malformed or not supported."""
    proxies = getproxies()
    if proxies.get("no") == "*":
        return
    for kind in ("http", "https", "all"):
        if kind in proxies:
            _check_proxy(proxies[kind], _variable(kind))


def diagnose(error: httpx.RequestError, setting: str) -> Diagnosis:
    """Explain one of `NO_CONNECTION`. `setting` is where the address came from."""
    reason = _first_cause(error)
    if isinstance(reason, ssl.SSLCertVerificationError):
        return diagnose_certificate(reason)

    cause = type(error).__name__
    if isinstance(reason, OSError) and reason.strerror:
        cause = reason.strerror
    proxy = _proxy_variable_for(error.request.url)
    if proxy is None:
        return Diagnosis(cause, f"check the network and {setting}")
    if not isinstance(error, httpx.ProxyError):
        return Diagnosis(
            f"no connection through the proxy: {cause}", f"check {proxy} and {_variable('no')}"
        )

    # Only the status is quoted, since the proxy's own words could echo the login.
    status = _STATUS.match(str(error))
    cause = f"the proxy refuses with status {status[0]}" if status else "the proxy refuses"
    return Diagnosis(cause, f"check the login in {proxy}, and that the proxy allows this host")


def diagnose_certificate(error: ssl.SSLCertVerificationError) -> Diagnosis:
    """Explain a certificate that was not accepted."""
    return Diagnosis(
        f"the certificate is not valid: {error.verify_message.rstrip('.')}",
        "check the host's name, or put its authority in the system's store or in SSL_CERT_FILE",
    )


def _is_folder(path: str) -> bool:
    try:
        return Path(path).is_dir()
    except OSError:  # such as one inside a folder that may not be entered
        return False


def _check_proxy(address: str, variable: str) -> None:
    malformed = NetworkSettingError(
        f"{variable} is not a proxy's URL; write http://user:password@host:port, "
        "with any special character in the login percent-encoded."
    )
    if "://" not in address:
        address = f"http://{address}"
    try:
        httpx.URL(address)
        url = urlsplit(address)  # unlike httpx, it refuses a port that is out of range
        port = url.port
        host = (url.hostname or "").encode("idna")
    except (ValueError, httpx.InvalidURL):
        raise malformed from None

    # A password with a bare /, ? or # spills over into these parts.
    has_stray_parts = "@" in url.path + url.query + url.fragment
    if url.scheme not in _PROXY_SCHEMES or not host or port == 0 or has_stray_parts:
        raise malformed
    if url.scheme in _SOCKS_SCHEMES and find_spec("socksio") is None:
        raise NetworkSettingError(
            f'{variable} names a SOCKS proxy; run pip install "httpx[socks]", or name an HTTP one.'
        )


def _raise_if_proxy_wants_login(reply: httpx.Response) -> None:
    """httpx raises this for https://, but for http:// it passes the refusal on as the host's."""
    if reply.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
        raise httpx.ProxyError(str(reply.status_code), request=reply.request)


def _proxy_variable_for(url: httpx.URL) -> str | None:
    """The variable whose proxy a request to this URL goes through, if any."""
    if proxy_bypass(url.netloc.decode()):
        return None
    for kind in (url.scheme, "all"):
        if kind in getproxies():
            return _variable(kind)
    return None


def _variable(kind: str) -> str:
    """A proxy variable's name as it is set. Lower case wins."""
    name = f"{kind}_proxy"
    return name if name in os.environ else name.upper()


def _first_cause(error: BaseException) -> BaseException:
    """The socket's or TLS's own error, which httpx wraps twice."""
    while error.__context__ is not None and not isinstance(error, OSError):
        error = error.__context__
    return error
