"""Who gets in, who the host is, and whose workspace a request is for."""

import hmac
import re
import secrets
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

from bokeh.server.auth_provider import AuthProvider
from tornado.ioloop import IOLoop
from tornado.web import Finish, RequestHandler

from explorer.storage.workspaces import KEPT_DAYS
from explorer.views.shell.links import arrive
from explorer.views.shell.sign_in import Guesses, SignIn, door_page, is_from_loopback, is_same
from explorer.views.state.workspaces import Workspaces

OWN_MACHINE_ONLY = (
    "This CMD Explorer serves its own machine only. Its host can share it with "
    "`cmd-explorer --share`."
)
_FULL = "This server is full: it takes {} visitors at a time. This page will try again by itself."
_SECRET = "X-CMD-Explorer-Secret"
_FORWARDING = re.compile(r"(?i)(x-)?(forwarded|real-ip|via|original-)|.*client-ip|.*connecting-ip")
_KEY = re.compile(r"[\w-]{43}", re.ASCII)
_COOKIE: dict[str, Any] = {"expires_days": KEPT_DAYS, "httponly": True, "samesite": "Lax"}


@dataclass(frozen=True)
class Hosting:
    """`listen` is an address, or "" for all. `prefix` is a path such as /astro101, or "".

    With a `proxy_secret`, requests that carry it are the host's, and all others are refused.
    """

    port: int
    listen: str
    prefix: str
    password: str
    proxy_secret: str
    most_visitors: int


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
    return (
        is_from_loopback(request)
        and request.host_name in ("localhost", "127.0.0.1", "[::1]")
        and request.version != "HTTP/1.0"  # as nginx speaks, when told to add no header
        and not any(map(_FORWARDING.match, request.headers))
    )


class Gate(AuthProvider):
    """Without a password, it admits this machine alone, as the host.

    With one, the host is whoever has come by the launch link, which carries `token`.
    """

    def __init__(self, workspaces: Workspaces, hosting: Hosting) -> None:
        self._workspaces, self.hosting, self.guesses = workspaces, hosting, Guesses()
        self.token = secrets.token_urlsafe(24)
        # A sign-in outlives the server, so that pages can reconnect, but not the password.
        self.cookie_secret = hmac.digest(
            workspaces.folder.secret, hosting.password.encode(), "sha256"
        ).hex()
        # Jupyter picks another port at each start, and the work must still be found.
        self._place = "proxied" if hosting.proxy_secret else hosting.port
        self._role_cookie = f"cmd-explorer-{self._place}-role"
        super().__init__()

    login_url = "/login"

    @property
    def login_handler(self) -> type[RequestHandler] | None:
        return SignIn if self.hosting.password else None

    def grant(self, handler: RequestHandler, role: str) -> None:
        handler.set_signed_cookie(self._role_cookie, role, **self._cookie_terms(handler))

    async def get_user_async(self, handler: RequestHandler) -> str | None:
        request: Any = handler.request
        if request.path == self.hosting.prefix:  # The page's own links need the slash.
            handler.redirect(f"{request.path}/?{request.query}")
            raise Finish
        role = self._role(handler)
        if role is None:
            return None
        cookies = {name: morsel.value for name, morsel in request.cookies.items()}
        request.visitor = visitor = Visitor.of(cookies, self._place, role == "host")
        for name in ("bokeh-session-id", "bokeh-token"):  # They would join another's page.
            request.arguments.pop(name, None)
        if request.path == f"{self.hosting.prefix}/":
            most = self.hosting.most_visitors
            if not (visitor.is_host or self._workspaces.has_room(visitor.key, most)):
                handler.set_status(503)
                raise Finish(door_page(_FULL.format(most)))
            handler.set_cookie(visitor.cookie, visitor.key, **self._cookie_terms(handler))
            request.arrival = await IOLoop.current().run_in_executor(
                None, arrive, self._workspaces, visitor.key, request.query, visitor.is_host
            )
        return role

    def _cookie_terms(self, handler: RequestHandler) -> dict[str, Any]:
        """Other sites under the same name never get it, nor does plain HTTP if it came by HTTPS."""
        is_secure = handler.request.headers.get("X-Forwarded-Proto") == "https"
        path = f"{self.hosting.prefix}/"
        return _COOKIE | {"path": path, "secure": is_secure}

    def _role(self, handler: RequestHandler) -> str | None:
        if not self.hosting.password:
            secret, sent = self.hosting.proxy_secret, handler.request.headers.get(_SECRET, "")
            if is_same(sent, secret) if secret else is_local(handler.request):
                return "host"
            handler.set_status(403)
            raise Finish("Open CMD Explorer from Jupyter." if secret else OWN_MACHINE_ONLY)
        if token := handler.get_query_argument("token", ""):
            if is_same(token, self.token):
                self.grant(handler, "host")
            rest = [pair for pair in parse_qsl(handler.request.query) if pair[0] != "token"]
            handler.redirect(f"./?{urlencode(rest)}")  # The address is for copying.
            raise Finish
        role = handler.get_signed_cookie(self._role_cookie, max_age_days=KEPT_DAYS)
        return role.decode() if role else None
