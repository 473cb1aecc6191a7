"""An OAuth server on loopback that answers as GitHub, GitLab and an OpenID Connect issuer do."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

CLIENT_ID, CLIENT_SECRET = "the-hub", "the-hub's-secret"


class FakeProvider:
    """Whoever asks is `person`. With None, they decline."""

    def __init__(self):
        self.person = None
        self.audience = CLIENT_ID
        self.claims = {}  # More of the person's, in the user info...
        self.id_claims = {}  # ...and in the ID token.
        self.refresh_tokens = None  # The valid ones, each for one use. With None it gives out none.
        self.is_down = False
        self._challenges = {}
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def environment(self, *prefixes, **more):
        values = {"URL": self.url, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET, **more}
        return {f"COVERAGE_HUB_{prefix}_{name}": value for prefix in prefixes for name, value in values.items()}

    def answer(self, path, fields):
        """A status, and an address to redirect to or a document."""
        if self.is_down:
            return 503, {}
        match path.rpartition("/")[2]:
            case "openid-configuration":
                routes = {"authorization_endpoint": "authorize", "token_endpoint": "token", "userinfo_endpoint": "user"}
                routes["jwks_uri"] = "keys"
                return 200, {"issuer": self.url} | {name: f"{self.url}/{route}" for name, route in routes.items()}
            case "authorize":
                self._challenges[code := secrets.token_hex()] = fields["code_challenge"]
                outcome = {"code": code} if self.person else {"error": "access_denied"}
                return 302, f"{fields['redirect_uri']}?{urlencode({'state': fields['state'], **outcome})}"
            case "token" | "access_token":
                return self._exchange(fields)
            case "user":
                number, name = self.person
                names = dict.fromkeys(["login", "username", "preferred_username"], name)
                return 200, {
                    "id": number,
                    "sub": str(number),
                    "email": f"{name}@example.com",
                    "email_verified": True,
                } | names | self.claims
        return 404, {}

    def _exchange(self, fields):
        if fields["client_secret"] != CLIENT_SECRET or not self._spend(fields):
            return 400, {"error": "invalid_grant"}
        claims = {"iss": self.url, "aud": self.audience, "sub": str(self.person[0]), "exp": time.time() + 600}
        tokens = {"access_token": "granted", "id_token": jwt.encode(claims | self.id_claims, self._key, "ES256")}
        if self.refresh_tokens is not None:
            tokens["refresh_token"] = secrets.token_hex()
            self.refresh_tokens[tokens["refresh_token"]] = True
        return 200, tokens

    def _spend(self, fields):
        if fields["grant_type"] == "refresh_token":
            return self.refresh_tokens.pop(fields["refresh_token"], False)
        proof = base64.urlsafe_b64encode(hashlib.sha256(fields["code_verifier"].encode()).digest()).rstrip(b"=")
        return self._challenges.pop(fields["code"], "") == proof.decode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status, answer = self.server.provider.answer(address.path, dict(parse_qsl(body or address.query)))
        self.send_response(status)
        self.send_header(*(("Location", answer) if status == 302 else ("Content-Type", "application/json")))
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
