"""usage: pyroscope_mock.py DIR     prints its port, then saves in DIR what POST /ingest accepts
       pyroscope_mock.py FILE    says why Pyroscope would refuse that profile, as from a scrape

The rules are those of Pyroscope's source with its default limits: pkg/ingester/pyroscope for the
request, api/model/labelset for the name, and pkg/validation for the profile.
"""
import collections
import gzip
import http.server
import itertools
import pathlib
import re
import sys
import time
import urllib.parse

numbers = itertools.count()


def require(condition, reason):
    if not condition:
        raise ValueError(reason)


def varint(data, at):
    value = 0
    for shift in range(0, 70, 7):
        require(at < len(data), "unexpected end of the protobuf")
        value |= (data[at] & 127) << shift
        at += 1
        if data[at - 1] < 128:
            return value, at
    raise ValueError("integer overflow")


def fields(data):
    found, at = collections.defaultdict(list), 0
    while at < len(data):
        tag, at = varint(data, at)
        require(tag >> 3 and tag & 7 in (0, 2), "not a pprof profile")
        value, at = varint(data, at)
        if tag & 7:
            require(at + value <= len(data), "unexpected end of the protobuf")
            value, at = data[at : at + value], at + value
        found[tag >> 3].append(value)
    return found


def validate(body):
    data = gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body
    require(len(data) <= 4 << 20, "profile too big")
    profile = fields(data)
    types, samples = profile[1], profile[2]
    strings = [text.decode() for text in profile[6]]
    require(types, "empty profile")
    require(strings[:1] == [""], "string 0 should be empty")
    require(len(samples) <= 16000, "too many samples")
    for start in profile[9]:
        require(-3600 < start / 1e9 - time.time() < 600, "outside the ingestion window")
    for sample in map(fields, samples):
        require(sum(byte < 128 for byte in b"".join(sample[2])) == len(types), "value length mismatch")
        require(len(sample[3]) <= 100, "too many labels")
    require(all(fields(record)[1] for record in profile[4] + profile[5]), "an id is 0")
    for kind in map(fields, types):
        name = strings[kind[1][0]]
        require("-" not in name, "sample type contains -")
        # Accepted, but a query's selector is split at colons, so it could never be seen.
        require(":" not in name, "sample type contains :")


class Ingest(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        url = urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(url.query, strict_parsing=True))
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            require(url.path == "/ingest", "no such page")
            require(re.fullmatch(r"[\w./-]+(\{([\w.]+=[^,}]*,?)*\})?", query["name"], re.A), "invalid name")
            # With this format the whole body is the profile, whatever its Content-Type says.
            require(query["format"] == "pprof", "this mock takes only format=pprof")
            validate(body)
        except ValueError as reason:
            self.send_response(422)
            self.end_headers()
            self.wfile.write(f"{reason}\n".encode())
            return
        saved = pathlib.Path(sys.argv[1], str(next(numbers)))
        saved.with_suffix(".pb.gz").write_bytes(body)
        facts = query["name"], int(query["from"]), int(query["until"]), self.headers["X-Scope-OrgID"]
        saved.with_suffix(".txt").write_text(" ".join(map(str, facts)) + "\n")
        self.send_response(200)
        self.end_headers()


if pathlib.Path(sys.argv[1]).is_file():
    validate(pathlib.Path(sys.argv[1]).read_bytes())
else:
    server = http.server.HTTPServer(("127.0.0.1", 0), Ingest)
    print(server.server_port, flush=True)
    server.serve_forever()
