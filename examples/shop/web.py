"""Answers GET /tea/mug with the total of those items."""

import os
from http.server import BaseHTTPRequestHandler, HTTPServer

from shop import total


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            status, text = 200, total([item for item in self.path.split("/") if item])
        except KeyError as item:
            status, text = 404, f"we do not sell {item}"
        self.send_response(status)
        self.end_headers()
        self.wfile.write(f"{text}\n".encode())

    def log_message(self, form, *values):
        print(form % values)


server = HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler)
print(f"Listening on {server.server_port}")
server.serve_forever()
