"""The page that asks for the password, and its patience with wrong ones."""

import hmac
import math
import time
from ipaddress import ip_address
from typing import Any
from urllib.parse import parse_qsl, urlencode

from tornado.template import Template
from tornado.web import RequestHandler

from explorer.bundled import ASSETS

FREE_GUESSES, SECONDS_A_GUESS = 10, 3


class Guesses:
    """An address may be wrong a few times at once, and then only at a slow pace.

    Nobody is locked out for long, since a whole class may share one address.
    """

    def __init__(self) -> None:
        self._paid_off: dict[str, float] = {}

    def wait(self, address: str) -> int:
        """Seconds until it may try again."""
        owed = self._paid_off.get(address, 0) - time.monotonic()
        return max(0, math.ceil(owed - (FREE_GUESSES - 1) * SECONDS_A_GUESS))

    def count_wrong(self, address: str) -> None:
        now = time.monotonic()
        self._paid_off = {each: due for each, due in self._paid_off.items() if due > now}
        self._paid_off[address] = self._paid_off.get(address, now) + SECONDS_A_GUESS


class SignIn(RequestHandler):
    """The form posts to its own address, so the link that a student came by outlasts any slip."""

    def get(self) -> None:
        self.write(door_page(asks_password=True))

    def post(self) -> None:
        gate = self.application.auth_provider  # type: ignore[attr-defined]
        address = _client(self.request)
        if wait := gate.guesses.wait(address):
            self.set_status(429)
            self.write(door_page(f"Too many wrong passwords. Try again in {wait} s.", True))
        elif not is_same(self.get_body_argument("password", ""), gate.hosting.password):
            gate.guesses.count_wrong(address)
            self.write(door_page("That is not the password.", True))
        else:
            gate.grant(self, "visitor")
            # Only the view is taken from the link, which could otherwise lead anywhere.
            view = parse_qsl(self.get_query_argument("next", "").partition("?")[2])
            self.redirect(f"./?{urlencode(view)}")


def door_page(news: str = "", asks_password: bool = False) -> bytes:
    """Unless it asks for the password, it tries the dashboard again by itself."""
    page = Template((ASSETS / "door.html").read_text(encoding="utf-8"))
    return page.generate(news=news, asks_password=asks_password)


def is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def is_from_loopback(request: Any) -> bool:
    address = ip_address(request.remote_ip)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _client(request: Any) -> str:
    """Only a proxy on this machine is believed, and only for the address that it added itself."""
    passed_on = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return (is_from_loopback(request) and passed_on) or str(ip_address(request.remote_ip))
