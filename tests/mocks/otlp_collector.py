"""An OTLP/HTTP receiver for logs on 127.0.0.1:4318, until stdin closes.

Usage: otlp_collector.py DIRECTORY [tls]

It parses each request with OTLP's published schema, which refuses unknown fields. DIRECTORY/bodies
gets the body of each record, and DIRECTORY/requests a line of JSON for each request. Each line of
DIRECTORY/answers is used up by one request: a status, "partial", or "later" for a 429 with
Retry-After. "STATUS*" is never used up.
"""

import http.server
import json
import pathlib
import ssl
import sys
import threading

from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as service

DIRECTORY = pathlib.Path(sys.argv[1])


def next_answer():
    script = DIRECTORY / "answers"
    answers = script.read_text().split() if script.exists() else []
    if answers and not answers[0].endswith("*"):
        script.write_text("\n".join(answers[1:]))
    return answers[0].rstrip("*") if answers else "200"


def values(attributes):
    return {a.key: str(getattr(a.value, a.value.WhichOneof("value"))) for a in attributes}


class Collector(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        assert self.path == "/v1/logs" and self.headers["Content-Type"] == "application/json"
        body = self.rfile.read(int(self.headers["Content-Length"]))
        (logs,) = json_format.Parse(body, service.ExportLogsServiceRequest()).resource_logs
        records = logs.scope_logs[0].log_records
        answer = next_answer()
        response = service.ExportLogsServiceResponse()
        if answer == "partial":
            response.partial_success.rejected_log_records = 1
            response.partial_success.error_message = "too old"
        if answer == "200":
            with open(DIRECTORY / "bodies", "a") as bodies:
                bodies.writelines(record.body.string_value + "\n" for record in records)
        with open(DIRECTORY / "requests", "a") as requests:
            seen = {"authorization": self.headers["Authorization"], "records": len(records),
                    "resource": values(logs.resource.attributes),
                    "time": records[0].time_unix_nano, "first": values(records[0].attributes)}
            print(json.dumps(seen), file=requests)
        reply = json_format.MessageToJson(response).encode()
        self.send_response(int({"partial": 200, "later": 429}.get(answer, answer)))
        if answer == "later":
            self.send_header("Retry-After", 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(reply))
        self.end_headers()
        self.wfile.write(reply)


server = http.server.HTTPServer(("127.0.0.1", 4318), Collector)
if sys.argv[2:]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(DIRECTORY / "cert.pem", DIRECTORY / "key.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print("ready", flush=True)
sys.stdin.read()
