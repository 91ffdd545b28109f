"""Outgoing connections: trusted certificates, proxies, and messages for connections that fail.

No message here quotes a proxy's URL, or an error that may hold part of one, because the URL can
contain a password.
"""

import os
import re
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx
import truststore

from tracker.errors import SourceError

# After one of these errors, the request has not reached its host.
NO_CONNECTION = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)

_STATUS = re.compile(r"[0-9]{3}\b")


class NetworkSettingError(SourceError):
    """A certificate or proxy variable cannot be used."""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """Why a connection failed, and what to do about it. It prints as the end of a sentence."""

    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"({self.cause}); {self.remedy}."


class _HttpClient(httpx.Client):
    """A client that reports two more kinds of failure as `NO_CONNECTION` errors."""

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        try:
            response = super().send(request, **options)
        except UnicodeError as error:  # the socket module's answer to a host such as "a..b"
            raise httpx.ConnectError("invalid host name", request=request) from error
        # httpx raises ProxyError for https://, but for http:// it returns the proxy's refusal.
        if response.status_code == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
            response.close()
            raise httpx.ProxyError(str(response.status_code), request=response.request)
        return response


def tls_context() -> ssl.SSLContext:
    """A context that trusts the system's store, SSL_CERT_FILE and SSL_CERT_DIR."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    # OpenSSL reads both variables itself, but silently ignores a wrong value.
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
        return context  # the file may be enough, so a stale SSL_CERT_DIR is not an error

    folders = os.environ.get("SSL_CERT_DIR")
    if folders and not any(_is_folder(folder) for folder in folders.split(os.pathsep)):
        raise NetworkSettingError(
            f"SSL_CERT_DIR names {folders}, which is not a folder; correct it, or unset it."
        )
    return context


def http_client(*, timeout: httpx.Timeout, headers: dict[str, str] | None = None) -> httpx.Client:
    """A client with `tls_context` and the environment's proxies. Raises NetworkSettingError."""
    context = tls_context()
    try:
        return _HttpClient(headers=headers, timeout=timeout, verify=context)
    except ImportError:
        raise NetworkSettingError(
            f"{_proxy_variables('http', 'https', 'all')} names a SOCKS proxy; "
            'run pip install "httpx[socks]", or name an HTTP proxy.'
        ) from None
    except (httpx.InvalidURL, ValueError):
        raise NetworkSettingError(
            f"{_proxy_variables('http', 'https', 'all', 'no')} is not valid. Write a proxy as "
            "http://user:password@host:port, with special characters in the login percent-encoded. "
            "In NO_PROXY, separate hosts with commas, and write IPv6 addresses without brackets "
            "or ranges."
        ) from None


def diagnose(error: httpx.RequestError, setting: str) -> Diagnosis:
    """Explain a `NO_CONNECTION` error. `setting` says where the address came from."""
    reason = _root_cause(error)
    if isinstance(reason, ssl.SSLCertVerificationError):
        return diagnose_certificate(reason)

    cause = type(error).__name__
    if isinstance(reason, OSError) and reason.strerror:
        cause = reason.strerror
    elif isinstance(reason, UnicodeError):
        cause = "the host name is not valid"
    proxy = _proxy_variable_for(error.request.url)
    if proxy is None:
        return Diagnosis(cause, f"check the network and {setting}")
    if not isinstance(error, httpx.ProxyError):
        return Diagnosis(
            f"no connection through the proxy: {cause}", f"check {proxy} and {_variable('no')}"
        )

    # Only the status is quoted, since the proxy's own text could repeat the login.
    status = _STATUS.match(str(error))
    cause = f"the proxy refuses with status {status[0]}" if status else "the proxy refuses"
    return Diagnosis(cause, f"check the login in {proxy}, and that the proxy allows this host")


def diagnose_certificate(error: ssl.SSLCertVerificationError) -> Diagnosis:
    """Explain why a certificate was not accepted."""
    return Diagnosis(
        f"the certificate is not valid: {error.verify_message.rstrip('.')}",
        "check the host's name, or put its authority in the system's store or in SSL_CERT_FILE",
    )


def _is_folder(path: str) -> bool:
    try:
        return Path(path).is_dir()
    except OSError:  # for example, no permission to enter a parent folder
        return False


def _proxy_variables(*kinds: str) -> str:
    """The variables of these kinds that are set. httpx does not say which one it rejects."""
    return " or ".join(_variable(kind) for kind in kinds if kind in getproxies())


def _proxy_variable_for(url: httpx.URL) -> str | None:
    """The variable that names the proxy for this URL, or None if no proxy applies."""
    if proxy_bypass(url.netloc.decode()):
        return None
    for kind in (url.scheme, "all"):
        if kind in getproxies():
            return _variable(kind)
    return None


def _variable(kind: str) -> str:
    """The name of a proxy variable as the user set it. Lower case takes precedence."""
    name = f"{kind}_proxy"
    return name if name in os.environ else name.upper()


def _root_cause(error: BaseException) -> BaseException:
    """The original socket or TLS error, which httpx wraps twice."""
    while error.__context__ is not None and not isinstance(error, OSError):
        error = error.__context__
    return error
