"""Who may ask: only this machine, only this site, and only with the token."""

import re
import secrets
from dataclasses import dataclass, field

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trialsieve.web.pages import is_api, page, refusal

SIGN_IN = "/sign-in"

# Any port, so that an SSH tunnel works. Any other name could be a DNS rebinding.
_LOOPBACK = re.compile(r"(?i)(?:localhost|127\.0\.0\.1|\[::1\])(?::\d{1,5})?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
        "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, a browser would post forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def new_secret() -> str:
    return secrets.token_urlsafe(32)


@dataclass
class Keys:
    token: str = field(default_factory=new_secret, repr=False)
    ticket: str = field(default_factory=new_secret, repr=False)
    """Signs in once. It goes on the browser's command line, which other users can see."""
    _session: str = field(default_factory=new_secret, repr=False, init=False)

    def admit(self, request: Request) -> bool:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return _same(bearer.strip(), self.token)
        return _same(request.cookies.get(_cookie_name(request), ""), self._session)

    def sign_in(self, request: Request, offered: str) -> Response:
        if _same(offered, self.ticket):
            self.ticket = new_secret()
        elif not _same(offered.strip(), self.token):
            return page("sign_in.html", status=401, wrong=bool(offered))
        response = RedirectResponse("/", 303)
        response.set_cookie(_cookie_name(request), self._session, httponly=True, samesite="strict")
        return response


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app = app
        self._keys = keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._turn_away(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_hardened)

    def _turn_away(self, request: Request) -> Response | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        if not _LOOPBACK.fullmatch(host):
            return refusal(request, 400, "this server answers only as localhost or 127.0.0.1")
        # A page on another port of this machine counts as the same site, and has the cookie sent.
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return refusal(request, 403, "requests from other sites are refused")
        if path == "/" and "token" in request.query_params:
            return self._keys.sign_in(request, request.query_params["token"])
        if path == SIGN_IN or path.startswith("/static/") or self._keys.admit(request):
            return None
        if is_api(request):
            response = refusal(request, 401, "send the token as 'Authorization: Bearer TOKEN'")
            response.headers["WWW-Authenticate"] = "Bearer"
            return response
        return page("sign_in.html", status=401, wrong=False)


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, so two servers need two names."""
    return f"trialsieve_{request.url.port or 80}"


def _same(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(), secret.encode())
