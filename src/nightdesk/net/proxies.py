"""Company networks: which proxy a request goes through, and which certificates are trusted."""

import os
import ssl
from functools import cache
from urllib.parse import urlsplit
from urllib.request import getproxies

from nightdesk.errors import SetupError

_SCHEMES = ("http", "https", "socks5", "socks5h")


def proxy_for(url: str) -> str | None:
    """The proxy that HTTP_PROXY, HTTPS_PROXY or ALL_PROXY names for this address, unless NO_PROXY exempts it."""
    if not getproxies():
        return None
    from requests.utils import get_environ_proxies, select_proxy  # unlike httpx, it reads ranges such as 10.0.0.0/8

    written = select_proxy(url, get_environ_proxies(url))
    return _checked(written) if written else None


def _checked(written: str) -> str:
    """A proxy's address with its scheme. Desktops write `socks://` for SOCKS 5."""
    proxy = written.strip().replace("socks://", "socks5://") if "://" in written else f"http://{written.strip()}"
    try:
        parts = urlsplit(proxy)
        is_usable = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable:
        raise SetupError(
            f"The proxy {without_login(proxy)} cannot be used. "
            "Write HTTP_PROXY, HTTPS_PROXY or ALL_PROXY as http://host:port or socks5://host:port."
        )
    return proxy


def without_login(proxy: str) -> str:
    """A proxy's address as it may be shown."""
    scheme, _, rest = proxy.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2].rstrip('/')}"


def describe_proxies() -> str | None:
    """The proxies in use, for people, or None if there are none. Raises SetupError for one that cannot be used."""
    settings = getproxies()
    uses: dict[str, list[str]] = {}
    for scheme in ("https", "http"):
        if written := settings.get(scheme) or settings.get("all"):
            uses.setdefault(without_login(_checked(written)), []).append(scheme)
    if not uses:
        return None
    described = "; ".join(f"{proxy} for {' and '.join(schemes)}" for proxy, schemes in uses.items())
    return f"{described}; not for {settings['no']}" if settings.get("no") else described


def tls_context() -> ssl.SSLContext:
    """Trusts the system's certificates, or those that SSL_CERT_FILE or SSL_CERT_DIR names, as the model SDKs do."""
    return _tls_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _tls_context(file: str | None, folder: str | None) -> ssl.SSLContext:
    import httpcore2

    try:
        return httpcore2.default_ssl_context()
    except OSError as error:
        raise SetupError(
            f"The certificates in {file or folder} cannot be loaded: {error.strerror}. Check SSL_CERT_FILE."
        ) from None
