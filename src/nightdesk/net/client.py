"""The one HTTP client, for pages, search and the scholarly services: one request, within limits of time and size.

It follows no redirect and never retries. What a status means is for the caller to say.
"""

import asyncio
import zlib
from contextlib import aclosing, suppress
from dataclasses import dataclass

import httpx
from socksio import SOCKSError

from nightdesk.errors import NightdeskError
from nightdesk.net.proxies import proxy_for, tls_context, without_login
from nightdesk.text import one_line

_ERROR_PAGE_BYTES = 64 * 2**10


class RequestError(NightdeskError):
    """No whole reply came. The message is the cause alone, such as `its body was cut short`."""

    transient = True
    """Whether trying again later might help."""


class NotConnected(RequestError):
    """The request was never sent, so it cannot have been charged."""


class TimedOut(RequestError):
    """The reply did not come, or did not end, in time."""


class BadBody(RequestError):
    """The reply's body cannot be decompressed."""

    transient = False


class BodyTooLarge(BadBody):
    """The reply's body is past its limit."""


@dataclass(frozen=True)
class HttpReply:
    status: int
    headers: httpx.Headers
    body: bytes
    charset: str | None
    redirect: httpx.URL | None
    """Where it points to, if it is a redirect."""

    @property
    def media_type(self) -> str:
        return str(self.headers.get("content-type", "")).partition(";")[0].strip().lower()


async def send(
    request: httpx.Request,
    *,
    max_bytes: int,
    seconds: float | None = None,
    transport: httpx.AsyncBaseTransport | None = None,
) -> HttpReply:
    """Sends a request and reads its reply, or raises RequestError.

    `max_bytes` holds for the body both as it is sent and after decompression. `seconds` is for the whole exchange.
    With no `transport`, it goes through the user's proxy, if there is one.
    """
    proxy = None if transport else proxy_for(str(request.url))
    transport = transport or httpx.AsyncHTTPTransport(verify=tls_context(), proxy=_proxy(proxy))
    request.headers["Accept-Encoding"] = "gzip"
    request.headers.setdefault("Accept", "*/*")
    try:
        async with (
            asyncio.timeout(seconds),
            httpx.AsyncClient(transport=transport, timeout=None) as client,
            aclosing(await client.send(request, stream=True)) as response,
        ):
            reply = await _reply(response, max_bytes)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, SOCKSError) as error:
        raise NotConnected(_cause(error, proxy)) from None
    except (httpx.TimeoutException, TimeoutError):
        raise TimedOut(f"timed out{through(proxy)}") from None
    except (httpx.HTTPError, OSError) as error:
        raise RequestError(_cause(error, proxy)) from None
    if proxy and reply.status == httpx.codes.PROXY_AUTHENTICATION_REQUIRED:
        raise NotConnected(f"the proxy {without_login(proxy)} wants a login, as in http://name:password@host:port")
    return reply


def _proxy(address: str | None) -> httpx.Proxy | None:
    """A proxy that is itself reached over TLS is trusted by the same certificates as any site."""
    if address is None:
        return None
    return httpx.Proxy(address, ssl_context=tls_context() if address.startswith("https:") else None)


def through(proxy: str | None) -> str:
    """The end of a message about a request that failed, since the proxy may be the cause."""
    return f", through the proxy {without_login(proxy)}" if proxy else ""


def _cause(error: Exception, proxy: str | None) -> str:
    cause = one_line(str(error), 150) or type(error).__name__
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        cause += "; if your network signs its own certificates, install its root or name it in SSL_CERT_FILE"
    return cause + through(proxy)


async def _reply(response: httpx.Response, max_bytes: int) -> HttpReply:
    body = b""
    if response.is_success:
        body = await _read_body(response, max_bytes)
    elif response.is_error:
        with suppress(RequestError):  # the status is the news, whatever is wrong with the page that explains it
            body = await _read_body(response, _ERROR_PAGE_BYTES)
    redirect = response.next_request.url if response.next_request else None
    return HttpReply(response.status_code, response.headers, body, response.charset_encoding, redirect)


async def _read_body(response: httpx.Response, limit: int) -> bytes:
    """The decompressed body. We inflate it ourselves, as httpx would inflate a whole chunk, however large it grows."""
    encoding = response.headers.get("content-encoding", "").strip().lower()
    if encoding in ("br", "zstd", "compress"):
        raise BadBody(f"sent as {encoding}, which was not asked for")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32) if encoding in ("gzip", "x-gzip", "deflate") else None
    body, sent = bytearray(), 0
    assert isinstance(response.stream, httpx.AsyncByteStream)
    async for chunk in response.stream:
        sent += len(chunk)
        try:
            body += inflater.decompress(chunk, limit + 1 - len(body)) if inflater else chunk
        except zlib.error:
            raise BadBody("its compressed body is corrupt") from None
        if max(sent, len(body)) > limit:
            raise BodyTooLarge(f"larger than the limit of {limit / 2**20:g} MB")
    if inflater and sent and not inflater.eof:
        raise RequestError("its body was cut short")
    return bytes(body)
