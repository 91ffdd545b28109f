"""Certificates and proxies, for each kind of outgoing connection, over real TLS."""

import io
import shutil
import socket
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import trustme

from jobs.runtime import Clock
from tests.digest.test_delivery import deliver, make_one, use_smtp
from tests.fakes.github import TOKEN, FakeGitHub
from tests.fakes.mail import LOGIN, mail_server
from tests.fakes.proxy import PROXY_PASSWORD, Proxy
from tests.fakes.server import Answering, Loopback
from tests.fakes.slack import SECRET, FakeSlack
from tests.support import need
from tracker.digest.channels.base import DeliveryError, FailureKind
from tracker.digest.channels.email import EmailChannel
from tracker.digest.channels.slack import SlackChannel
from tracker.errors import SourceError, TrackerError
from tracker.settings import Settings
from tracker.sources.git.clone import Clone
from tracker.sources.git.program import Remote
from tracker.sources.github.client import Client
from tracker.sources.published import read_published
from tracker.sources.storage import Storage

AUTHORITY = trustme.CA()
CERTIFICATE = AUTHORITY.issue_cert("127.0.0.1")
LOGIN_AT = f"bot:{PROXY_PASSWORD}@"

BAD_CERTIFICATE_SETTINGS = [
    ("SSL_CERT_FILE", "missing.pem", "SSL_CERT_FILE names missing.pem.*No such file"),
    ("SSL_CERT_FILE", "junk.pem", "SSL_CERT_FILE names junk.pem.*not PEM"),
    ("SSL_CERT_FILE", ".", "SSL_CERT_FILE names .*directory"),
    ("SSL_CERT_DIR", "missing", "SSL_CERT_DIR names missing"),
    ("SSL_CERT_FILE", "", "certificate is not valid.*SSL_CERT_FILE"),
]
# CLOSED stands for the address of the `closed` fixture.
BAD_PROXY_SETTINGS = [
    ("HTTPS_PROXY", f"socks5://{LOGIN_AT}CLOSED", r"HTTPS_PROXY.*httpx\[socks\]"),
    ("ALL_PROXY", f"socks4://{LOGIN_AT}CLOSED", "ALL_PROXY is not valid"),
    ("HTTPS_PROXY", f"http://{LOGIN_AT}127.0.0.1:port", "HTTPS_PROXY is not valid"),
    ("https_proxy", f"http://{LOGIN_AT}127.0.0.1:port", "https_proxy is not valid"),
    ("HTTPS_PROXY", f"http://bot:{PROXY_PASSWORD}/x@CLOSED", "percent-encoded"),
    ("HTTPS_PROXY", f"http://CLOSED/{PROXY_PASSWORD}@CLOSED", "through the proxy.*HTTPS_PROXY"),
    ("HTTPS_PROXY", f"http://{LOGIN_AT}.CLOSED", "host name is not valid.*HTTPS_PROXY"),
    ("HTTPS_PROXY", f"{LOGIN_AT}CLOSED", "through the proxy.*refused.*HTTPS_PROXY"),
    ("NO_PROXY", "[::1]", "NO_PROXY is not valid"),
]


class NoWaits(Clock):
    def sleep(self, seconds):
        pass


def ask_github(url):
    with closing(Client(url, TOKEN, NoWaits())) as client:
        assert client.call(client.root, lambda reply: reply.json()) == {}


def ask_bucket(url):
    file = io.BytesIO()
    with closing(Storage(NoWaits().sleep)) as storage:
        storage.download(url, file, listed_size=2)
    assert file.read() == b"{}"


def ask_published(url):
    assert read_published(url) == {}


def ask_slack(url):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOOK", f"{url}/{SECRET}")
        assert SlackChannel(Settings(), "HOOK").probe() == "the webhook answers"


every_client = pytest.mark.parametrize("ask", [ask_github, ask_bucket, ask_published, ask_slack])


@pytest.fixture(autouse=True)
def _private_authority(_own_folders, monkeypatch):
    AUTHORITY.cert_pem.write_to_path("ca.pem")
    Path("junk.pem").write_text("<html>Sign in</html>")
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    for name in ("SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def url():
    with Loopback(Answering).use_tls(CERTIFICATE) as server:
        yield server.url


@pytest.fixture
def proxy():
    with Proxy() as server:
        yield server


@pytest.fixture
def closed():
    """The address of a port that is reserved for this test, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def use_proxy(monkeypatch, address):
    monkeypatch.setenv("HTTPS_PROXY", address)
    monkeypatch.delenv("NO_PROXY")


def assert_is_explained(ask, url, message):
    with pytest.raises(TrackerError, match=message) as caught:
        ask(url)
    error = caught.value
    assert PROXY_PASSWORD not in str(error)
    assert SECRET not in str(error)
    if isinstance(error, DeliveryError):
        assert error.kind is FailureKind.NEEDS_FIX
    else:
        assert isinstance(error, SourceError)


@every_client
def test_an_authority_in_ssl_cert_file_is_trusted(ask, url, monkeypatch):
    monkeypatch.setenv("SSL_CERT_DIR", "long-gone")
    ask(url)


@every_client
def test_an_authority_in_openssls_folder_is_trusted_beside_the_file(ask, url, monkeypatch):
    Path("store").mkdir()
    shutil.copy("ca.pem", "store")
    subprocess.run([need(shutil.which("openssl"), "openssl"), "rehash", "store"], check=True)
    trustme.CA().cert_pem.write_to_path("ca.pem")
    monkeypatch.setenv("SSL_CERT_DIR", "missing:store")
    ask(url)


@every_client
def test_a_certificate_for_another_host_is_refused(ask):
    with Loopback(Answering).use_tls(AUTHORITY.issue_cert("other.example.org")) as server:
        assert_is_explained(ask, server.url, "certificate is not valid.*host's name")


@every_client
@pytest.mark.parametrize(("name", "value", "message"), BAD_CERTIFICATE_SETTINGS)
def test_a_bad_certificate_setting_is_explained(ask, url, monkeypatch, name, value, message):
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.setenv(name, value)
    assert_is_explained(ask, url, message)


@pytest.mark.filterwarnings("ignore:.*login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("scheme", ["smtp+starttls", "smtps"])
def test_mail_uses_the_certificate_settings_and_no_proxy(monkeypatch, scheme):
    def ask_mail(url):
        use_smtp(monkeypatch, url)
        assert "takes the login" in EmailChannel(Settings(), "ci@example.org").probe()

    use_proxy(monkeypatch, "http://127.0.0.1:port")
    with mail_server(scheme, CERTIFICATE) as box:
        url = f"{scheme}://{LOGIN}@127.0.0.1:{box.port}"
        ask_mail(url)
        for name, value, message in BAD_CERTIFICATE_SETTINGS:
            with monkeypatch.context() as patch:
                patch.delenv("SSL_CERT_FILE")
                patch.setenv(name, value)
                assert_is_explained(ask_mail, url, message)


@every_client
def test_a_request_goes_through_the_proxy_unless_no_proxy_has_it(ask, url, proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    ask(url)
    assert proxy.tunnels == []
    monkeypatch.delenv("NO_PROXY")
    ask(url)
    assert proxy.tunnels == [url.removeprefix("https://")]


@every_client
@pytest.mark.parametrize(("name", "value", "message"), BAD_PROXY_SETTINGS)
def test_a_bad_proxy_setting_is_explained(ask, url, closed, monkeypatch, name, value, message):
    monkeypatch.delenv("NO_PROXY")
    monkeypatch.delenv("HTTPS_PROXY")
    monkeypatch.setenv(name, value.replace("CLOSED", closed))
    assert_is_explained(ask, url, message)


@every_client
@pytest.mark.parametrize("status", [403, 407, 502])
def test_a_proxys_refusal_is_explained(ask, url, proxy, monkeypatch, status):
    use_proxy(monkeypatch, proxy.address)
    proxy.refusal = status
    assert_is_explained(ask, url, f"proxy refuses with status {status}.*HTTPS_PROXY")


@every_client
def test_a_refused_login_is_explained_for_plain_http_too(ask, proxy, closed, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", proxy.address)
    monkeypatch.delenv("NO_PROXY")
    assert_is_explained(ask, f"http://{closed}", "status 407.*login in HTTP_PROXY")


@every_client
def test_the_proxy_is_not_blamed_for_a_host_that_bypasses_it(ask, closed):
    assert_is_explained(ask, f"https://{closed}", "refused.; check the network")


def test_git_does_not_quote_a_malformed_proxys_password(closed, monkeypatch):
    def ask_git(url):
        Clone(Path("clone").absolute(), Remote(url), NoWaits().sleep).remote_head()

    use_proxy(monkeypatch, f"http://bot:{PROXY_PASSWORD}/x@{closed}")
    assert_is_explained(ask_git, f"https://{closed}/repo.git", "proxy")


@pytest.mark.parametrize("command", ["sync", "worker --once", "doctor --format json"])
def test_a_command_reports_a_bad_proxy_without_its_password(cli, proxy, monkeypatch, command):
    with FakeGitHub().use_tls(CERTIFICATE) as github:
        github.disable("test_a")
        monkeypatch.setenv("GITHUB_API_URL", github.url)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        use_proxy(monkeypatch, f"{proxy.address}x")
        result = cli("-v", *command.split())
        assert result.code == 1
        assert "HTTPS_PROXY is not valid" in result.out + result.err
        assert PROXY_PASSWORD not in result.out + result.err

        monkeypatch.setenv("HTTPS_PROXY", proxy.address)
        assert cli(*command.split()).code == 0
        assert proxy.tunnels


@pytest.mark.parametrize("key", ["slack_webhook_env", "apprise_env"])
def test_a_digest_is_queued_until_the_network_settings_are_fixed(tracker, proxy, monkeypatch, key):
    with FakeSlack().use_tls(CERTIFICATE) as slack:
        apprise_url = slack.url.replace("https", "jsons") + "/apprise"
        monkeypatch.setenv("HOOK", apprise_url if key == "apprise_env" else slack.webhook)
        make_one(tracker, **{key: "HOOK"})

        use_proxy(monkeypatch, f"{proxy.address}x")
        row = deliver(tracker)["HOOK"]
        assert row.state == "held"
        assert "HTTPS_PROXY" in row.error
        assert PROXY_PASSWORD not in row.error

        # Slack reads only SSL_CERT_FILE, and Apprise reads only REQUESTS_CA_BUNDLE.
        own, other = "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"
        if key == "apprise_env":
            own, other = other, own
        monkeypatch.setenv("HTTPS_PROXY", proxy.address)
        monkeypatch.setenv(other, "ca.pem")
        for hour, bad_file in enumerate(["", "missing.pem", "junk.pem"], start=1):
            monkeypatch.setenv(own, bad_file)
            row = deliver(tracker, hours=hour)["HOOK"]
            assert row.state == "held"
            assert own in row.error

        monkeypatch.setenv(own, "ca.pem")
        proxy.tunnels.clear()
        assert deliver(tracker, hours=6)["HOOK"].state == "sent"
        assert len(slack.messages) == 1
        assert len(proxy.tunnels) == 1
