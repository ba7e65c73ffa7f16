"""Refuses every address but loopback. The tests import it, and put it on the path of each process they start."""

import ipaddress
import sys


def is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in (None, "", "localhost")


def refuse_outside(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if not is_loopback(host):
        raise OSError(f"tests may reach loopback only, not {host!r}")


if not hasattr(sys, "loopback_only"):  # this file may be run again, and each hook slows every call that Python audits
    sys.loopback_only = True
    sys.addaudithook(refuse_outside)
sys.modules["primp"] = None  # the keyless search engine's HTTP client is native code, which no hook can see
