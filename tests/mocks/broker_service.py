"""The far side of the broker's tests: an API, an OAuth server, git, AWS and the scripted model.

Usage: broker_service.py DIRECTORY COMMAND

It serves TLS on 443 and 8443 with DIRECTORY/server.pem and server.key, and plain HTTP on 80 and
8080, until standard input closes. Each request is a line in DIRECTORY/seen, with its headers.
COMMAND is what the model has an agent run. Repositories are in DIRECTORY/git.
"""

import base64
import gzip
import hashlib
import hmac
import json
import os
import ssl
import subprocess
import sys
import threading
import time
import urllib.parse

import model

DIRECTORY = sys.argv[1]
SEEN = os.open(f"{DIRECTORY}/seen", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
SECRET = "real/secret+0123456789abcdefghij"
PROCEED = threading.Semaphore(0)
# What the agents need to hear before they start a turn under a login.
FIXED = {
    "/backend-api/codex/models": {"models": []},
    "/backend-api/wham/accounts/check": {"accounts": [
        {"id": "account-1", "plan_type": "plus", "structure": "personal",
         "workspace_backend_origin": "https://chatgpt.com",
         "account_routing_override": "NO_CONSTRAINT"}]},
    "/login/device/code": {"device_code": "dummy-code", "user_code": "1234", "interval": 0,
                           "verification_uri": "https://github.com/login/device",
                           "expires_in": 900},
    "/copilot_internal/user": {"login": "tester", "copilot_plan": "individual",
                               "endpoints": {"api": "https://api.githubcopilot.com"}},
    "/models": {"data": [{
        "id": "gpt-4.1", "name": "gpt-4.1", "model_picker_enabled": True,
        "policy": {"state": "enabled"}, "supported_endpoints": ["/chat/completions"],
        "capabilities": {"family": "gpt-4.1", "type": "chat",
                         "supports": {"streaming": True, "tool_calls": True},
                         "limits": {"max_context_window_tokens": 128000}}}]},
    "/models/session": {"selected_model": "gpt-4.1", "available_models": ["gpt-4.1"],
                        "session_token": "session", "expires_at": 4000000000},
    "/tokeninfo": {"expires_in": 3600, "scope": "openid"},
    "/v1internal:loadCodeAssist": {"currentTier": {"id": "free-tier"},
                                   "cloudaicompanionProject": "p"},
}


def jwt(claims, signature):
    parts = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")
             for part in ({"alg": "RS256"}, claims)]
    return ".".join([*parts, signature])


class Issuer:
    """Rotates both tokens at each refresh, and honours only the newest refresh token."""

    lock = threading.Lock()
    generation = 0
    account = "real"

    @classmethod
    def grant(cls, fields):
        with cls.lock:
            if fields.get("grant_type") == "authorization_code" or "device_code" in fields:
                cls.account = "real-inside"
            elif fields.get("refresh_token") != f"{cls.account}-refresh-token-{cls.generation}":
                return 400, {"error": "invalid_grant", "error_description": json.dumps(fields)}
            cls.generation += 1
            access, refresh, identity = (f"{cls.account}-{kind}-token-{cls.generation}"
                                         for kind in ("access", "refresh", "id"))
        claims = {"email": "a@example.com", "https://api.openai.com/auth": {
            "chatgpt_account_id": "account-1", "chatgpt_plan_type": "plus"}}
        return 200, {"access_token": access, "refresh_token": refresh, "expires_in": 28800,
                     "id_token": jwt(claims, identity), "token_type": "Bearer",
                     "scope": "user:inference user:profile", "note": f"issued {access}"}


class Handler(model.Handler):
    disable_nagle_algorithm = True

    def serve(self):
        self.body = self.read_body()
        url = urllib.parse.urlsplit(self.path)
        self.query = url.query
        headers = " ".join(f"[{name.lower()}: {value}]" for name, value in self.headers.items())
        form = self.body.decode(errors="replace") if url.path.endswith("/token") else ""
        os.write(SEEN, f"{self.command} {self.path} {headers} {form}\n".encode())
        route = getattr(self, "on_" + url.path.rpartition("/")[2].replace(":", "_"), None)
        if self.headers.get("authorization", "").startswith("AWS4"):
            self.aws()
        elif ".git/" in url.path:
            self.git(url.path)
        elif url.path in FIXED:
            self.reply(json.dumps(FIXED[url.path]))
        elif route:
            route()
        else:
            status, kind, text = self.answer(self.body)
            self.reply(*((text, status, {"Content-Type": kind}) if status != 404 else ("{}\n",)))

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_TRACE = serve

    def reply(self, body, status=200, headers=None):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in (headers or {"Content-Type": "application/json"}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def on_check(self):
        good = self.headers["Authorization"] == "Bearer " + SECRET
        self.reply("accepted\n" if good else "rejected\n", 200 if good else 401)

    def on_issue(self):
        """Hands out a session, as a token and as a cookie. The field "repeat" chooses its value."""
        fields = dict(urllib.parse.parse_qsl(self.body.decode()))
        token = fields.get("repeat", "issued-" + os.urandom(8).hex())
        self.reply(json.dumps({"session_token": token}), 200,
                   {"Set-Cookie": f"id={token}-c; Secure"})

    def on_graphql(self):
        """Answers with DIRECTORY/graphql.json, and adds the document to what was seen."""
        os.write(SEEN, self.body + b"\n")
        with open(f"{DIRECTORY}/graphql.json") as answer:
            self.reply(answer.read())

    def on_peer(self):
        self.reply(f"{self.client_address[1]}\n")

    def on_digest(self):
        self.reply(hashlib.sha256(self.body).hexdigest() + "\n")

    def on_events(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        self.chunk(b"data: first\n\n")
        PROCEED.acquire()
        self.chunk(b"data: second\n\n")
        self.chunk(b"")

    def on_proceed(self):
        PROCEED.release()
        self.reply("")

    def on_echo(self):
        """Gives the Authorization header back, in the way that the query names."""
        value = self.headers["Authorization"]
        text = f"<{value}>\n".encode()
        if self.query == "split":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            for byte in text:
                self.chunk(bytes([byte]))
                time.sleep(0.002)
            self.wfile.write(b"0\r\nSeen: %s\r\n\r\n" % value.encode())
        elif self.query == "close":
            self.wfile.write(b"HTTP/1.1 200 %s\r\n\r\n%s" % (value.encode(), text))
            self.close_connection = True
        elif self.query == "redirect":
            self.reply("", 302, {"Location": "https://b.test/?" + urllib.parse.quote(value, "")})
        elif self.query == "force" or "gzip" in self.headers.get("Accept-Encoding", ""):
            self.reply(gzip.compress(text), 200, {"Content-Encoding": "gzip"})
        elif self.headers["Range"]:
            first, last = map(int, self.headers["Range"][6:].split("-"))
            self.reply(text[first:last + 1], 206)
        else:
            forms = {"large": text * 20000, "json": text.replace(b"/", b"\\/"),
                     "base64": base64.b64encode(text), "path": urllib.parse.quote(value)}
            self.reply(forms.get(self.query, text), 200, {"Seen": value})

    def on_socket(self):
        """Answers each short message with itself and the Authorization header, in three frames."""
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        proof = base64.b64encode(hashlib.sha1(key.encode()).digest())
        self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n"
                         b"Upgrade: websocket\r\nSec-WebSocket-Accept: %s\r\n\r\n" % proof)
        while (head := self.rfile.read(6)) and head[0] != 0x88:
            masked = self.rfile.read(head[1] & 127)
            if head[0] != 0x81:
                continue
            text = bytes(byte ^ head[2 + i % 4] for i, byte in enumerate(masked))
            text += b" " + self.headers["Authorization"].encode()
            for kind, part in ((1, text[:-20]), (0x89, b""), (0, text[-20:-9]), (0x80, text[-9:])):
                self.wfile.write(bytes([kind, len(part)]) + part)
        self.close_connection = True

    def on_token(self):
        text = self.body.decode()
        fields = json.loads(text) if text[0] == "{" else dict(urllib.parse.parse_qsl(text))
        status, answer = Issuer.grant(fields)
        time.sleep(1 if fields.get("client_id") == "slow" else 0.05)
        self.reply(json.dumps(answer), status)

    on_access_token = on_token

    def on_authorize(self):
        query = dict(urllib.parse.parse_qsl(self.query))
        answer = urllib.parse.urlencode({"code": "dummy-code", "state": query.get("state", "")})
        self.reply("", 302, {"Location": f"{query['redirect_uri']}?{answer}"})

    def on_v1internal_streamGenerateContent(self):
        events = model.gemini_generate(self.server.command, json.loads(self.body)["request"])
        self.reply("".join(f"data: {json.dumps({'response': event})}\n\n" for event in events),
                   200, {"Content-Type": "text/event-stream"})

    def git(self, path):
        login = base64.b64encode(f"x-access-token:{SECRET}".encode()).decode()
        if self.headers["Authorization"] != "Basic " + login:
            return self.reply("", 401, {"WWW-Authenticate": 'Basic realm="git"'})
        variables = {"GIT_PROJECT_ROOT": f"{DIRECTORY}/git", "GIT_HTTP_EXPORT_ALL": "1",
                     "PATH_INFO": path, "QUERY_STRING": self.query, "REMOTE_USER": "tester",
                     "REQUEST_METHOD": self.command,
                     "CONTENT_TYPE": self.headers.get("Content-Type", "")}
        output = subprocess.run(["git", "http-backend"], input=self.body, check=True,
                                env=os.environ | variables, stdout=subprocess.PIPE).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        self.reply(body, 200, dict(line.split(": ") for line in head.decode().split("\r\n")))

    def aws(self):
        """Has botocore sign what arrived, and compares."""
        from botocore import auth, awsrequest, credentials

        parts = dict(part.strip().split("=") for part in
                     self.headers["Authorization"].partition(" ")[2].split(","))
        key_id, _, region, service, _ = parts["Credential"].split("/")
        request = awsrequest.AWSRequest(
            self.command, f"https://{self.headers['Host']}{self.path}", data=self.body,
            headers={name: self.headers[name] for name in parts["SignedHeaders"].split(";")})
        request.context["timestamp"] = self.headers["X-Amz-Date"]
        signer = (auth.S3SigV4Auth if service == "s3" else auth.SigV4Auth)(
            credentials.Credentials(key_id, SECRET), service, region)
        statement = signer.string_to_sign(request, signer.canonical_request(request))
        if key_id != "AKIAREAL" or not hmac.compare_digest(signer.signature(statement, request),
                                                           parts["Signature"]):
            self.reply("rejected\n", 403)
        elif "claude" in self.path:
            self.reply('{"message": "the signature is accepted"}', 400)
        elif service == "sts":
            self.reply("<R><GetCallerIdentityResult><Account>42</Account>"
                       "</GetCallerIdentityResult></R>")
        else:
            self.reply("" if self.command == "PUT" else "accepted\n")


def main():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(f"{DIRECTORY}/server.pem", f"{DIRECTORY}/server.key")
    model.MockServer.request_queue_size = 256
    with open(f"{DIRECTORY}/errors", "w") as errors:
        for port, context in ((443, tls), (8443, tls), (80, None), (8080, None)):
            server = model.MockServer(("127.0.0.1", port), sys.argv[2], errors, context)
            server.RequestHandlerClass = Handler
            threading.Thread(target=server.serve_forever, daemon=True).start()
        print("ready", flush=True)
        sys.stdin.read()


main()
