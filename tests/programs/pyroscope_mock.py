"""usage: pyroscope_mock.py DIR. Prints its port, then saves in DIR what POST /ingest accepts.

It holds requests to Pyroscope's documented API: name, from and until are required, the times are
UNIX times, and pprof needs format=pprof and comes in a form file field named "profile".
"""
import email
import http.server
import itertools
import pathlib
import sys
import urllib.parse

numbers = itertools.count()


class Ingest(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        url = urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(url.query, strict_parsing=True))
        body = self.rfile.read(int(self.headers["Content-Length"]))
        form = email.message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body)
        (part,) = form.get_payload()
        assert url.path == "/ingest" and query["format"] == "pprof"
        assert part.get_param("name", header="Content-Disposition") == "profile" and part.get_filename()
        saved = pathlib.Path(sys.argv[1], str(next(numbers)))
        saved.with_suffix(".pb.gz").write_bytes(body.split(b"\r\n\r\n", 1)[1].rsplit(b"\r\n--", 1)[0])
        fields = query["name"], int(query["from"]), int(query["until"]), self.headers["X-Scope-OrgID"]
        saved.with_suffix(".txt").write_text(" ".join(map(str, fields)) + "\n")
        self.send_response(200)
        self.end_headers()


server = http.server.HTTPServer(("127.0.0.1", 0), Ingest)
print(server.server_port, flush=True)
server.serve_forever()
