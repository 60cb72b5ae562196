"""Who gets in, who the host is, and whose workspace a request is for."""

import hmac
import re
import secrets
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any
from urllib.parse import parse_qsl, urlencode

from bokeh.server.auth_provider import AuthProvider
from tornado.ioloop import IOLoop
from tornado.template import Template
from tornado.web import Finish, RequestHandler

from explorer.bundled import ASSETS
from explorer.storage.workspaces import KEPT_DAYS
from explorer.views.shell.links import arrive
from explorer.views.state.workspaces import Workspaces

OWN_MACHINE_ONLY = (
    "This CMD Explorer serves its own machine only. Its host can share it with "
    "`cmd-explorer --share`."
)
_FORWARDING = re.compile(r"(?i)(x-)?(forwarded|real-ip|via|original-)|.*client-ip|.*connecting-ip")
_KEY = re.compile(r"[\w-]{43}", re.ASCII)
_COOKIE: dict[str, Any] = {"expires_days": KEPT_DAYS, "httponly": True, "samesite": "Lax"}


@dataclass(frozen=True)
class Visitor:
    """`key` is the secret that finds the workspace, and `cookie` the name it is kept under."""

    cookie: str
    key: str
    is_host: bool

    @classmethod
    def of(cls, cookies: dict[str, str], port: object, is_host: bool) -> Visitor:
        # Cookies know no ports, and two servers must not write to one workspace.
        cookie = f"cmd-explorer-{port}"
        key = cookies.get(cookie, "")
        return cls(cookie, key if _KEY.fullmatch(key) else secrets.token_urlsafe(32), is_host)


def is_local(request: Any) -> bool:
    """Whether a browser on this machine sent the request, and no proxy passed it on."""
    address = ip_address(request.remote_ip)
    return (
        (getattr(address, "ipv4_mapped", None) or address).is_loopback
        and request.host_name in ("localhost", "127.0.0.1", "[::1]")
        and request.version != "HTTP/1.0"  # as nginx speaks, when told to add no header
        and not any(map(_FORWARDING.match, request.headers))
    )


class Gate(AuthProvider):
    """Without a password, it admits this machine alone, as the host.

    With one, the host is whoever has come by the launch link, which carries `token`.
    """

    def __init__(self, workspaces: Workspaces, port: int, password: str = "") -> None:
        self._workspaces, self._port, self.password = workspaces, port, password
        self.token = secrets.token_urlsafe(24)
        # A sign-in outlives the server, so that pages can reconnect, but not the password.
        self.cookie_secret = hmac.digest(
            workspaces.folder.secret, password.encode(), "sha256"
        ).hex()
        self.role_cookie = f"cmd-explorer-{port}-role"
        super().__init__()

    login_url = "/login"

    @property
    def login_handler(self) -> type[RequestHandler] | None:
        return _SignIn if self.password else None

    async def get_user_async(self, handler: RequestHandler) -> str | None:
        request: Any = handler.request
        role = self._role(handler)
        if role is None:
            return None
        cookies = {name: morsel.value for name, morsel in request.cookies.items()}
        request.visitor = visitor = Visitor.of(cookies, self._port, role == "host")
        for name in ("bokeh-session-id", "bokeh-token"):  # They would join another's page.
            request.arguments.pop(name, None)
        if request.path == "/":
            handler.set_cookie(visitor.cookie, visitor.key, **_COOKIE)
            request.arrival = await IOLoop.current().run_in_executor(
                None, arrive, self._workspaces, visitor.key, request.query, visitor.is_host
            )
        return role

    def _role(self, handler: RequestHandler) -> str | None:
        if not self.password:
            if is_local(handler.request):
                return "host"
            handler.set_status(403)
            raise Finish(OWN_MACHINE_ONLY)
        if token := handler.get_query_argument("token", ""):
            if _is_same(token, self.token):
                handler.set_signed_cookie(self.role_cookie, "host", **_COOKIE)
            rest = [pair for pair in parse_qsl(handler.request.query) if pair[0] != "token"]
            handler.redirect(f"./?{urlencode(rest)}")  # The address is for copying.
            raise Finish
        role = handler.get_signed_cookie(self.role_cookie, max_age_days=KEPT_DAYS)
        return role.decode() if role else None


class _SignIn(RequestHandler):
    def get(self, is_wrong: bool = False) -> None:
        page = Template((ASSETS / "login.html").read_text(encoding="utf-8"))
        self.write(page.generate(is_wrong=is_wrong))

    def post(self) -> None:
        gate: Gate = self.application.auth_provider  # type: ignore[attr-defined]
        if not _is_same(self.get_body_argument("password", ""), gate.password):
            self.get(is_wrong=True)
            return
        self.set_signed_cookie(gate.role_cookie, "visitor", **_COOKIE)
        # Only the view is taken from the link, which could otherwise lead anywhere.
        view = parse_qsl(self.get_query_argument("next", "").partition("?")[2])
        self.redirect(f"./?{urlencode(view)}")


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
