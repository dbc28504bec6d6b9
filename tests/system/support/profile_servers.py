"""Strict stand-ins on loopback for Pyroscope, Parca and an OTLP receiver. They make the servers' own checks."""

import base64
import contextlib
import gzip
import http.server
import json
import re
import socket
import ssl
import struct
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from support.protobuf import Message
from support.recorder import children_of

LABEL_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]*")
PATHS = {"pyroscope": "/push.v1.PusherService/Push", "parca": "/api/profiles/writeraw", "otlp": "/v1development/profiles"}


@dataclass
class Profile:
    """One sample type of what was sent. A stack runs from the leaf, and a frame is its function and line."""
    labels: dict
    type: str
    start: int
    duration: int
    stacks: Counter
    sample_labels: set
    raw: bytes


def check_window(start):
    assert time.time_ns() - 3600e9 < start < time.time_ns() + 600e9, "outside the ingestion window"


def read_pprof(labels, packed):
    raw = gzip.decompress(packed)
    profile = Message(raw)
    strings, samples = [text.decode() for text in profile.all(6)], profile.messages(2)
    mappings, locations, functions = (profile.messages(field) for field in (3, 4, 5))
    types = [f"{strings[each[1]]}:{strings[each[2]]}" for each in profile.messages(1)]
    assert len(raw) <= 4 << 20 and len(samples) <= 16000 and strings[0] == "" and types and "-" not in "".join(types)
    for table in (mappings, locations, functions):
        assert [each[1] for each in table] == list(range(1, len(table) + 1)), "ids are not sequential"
    check_window(profile[9])
    frames = [[(strings[functions[line[1] - 1][2]], line[2]) for line in each.messages(4)] for each in locations]
    found = [Profile(labels, name, profile[9], profile[10], Counter(), set(), packed) for name in types]
    for sample in samples:
        ids, own = sample.packed(1), sample.messages(3)
        assert 0 < len(ids) <= 1000 and min(ids) > 0 and len(own) + len(labels) <= 30 and all(label[1] for label in own)
        for each, value in zip(found, sample.packed(2), strict=True):
            each.stacks[tuple(frame for number in ids for frame in frames[number - 1])] += value
            each.sample_labels.add(frozenset((strings[label[1]], strings[label[2]]) for label in own if label[2]))
    return found


def checked_labels(pairs, *required):
    labels = dict(pairs)
    assert len(labels) == len(pairs) and all(LABEL_NAME.fullmatch(key) and len(value) <= 2048 for key, value in pairs)
    assert all(labels.get(key) for key in required) and LABEL_NAME.fullmatch(labels["__name__"])
    return labels


def read_pyroscope(headers, body):
    assert headers["Content-Type"] == "application/proto"
    [series] = Message(body).messages(1)
    pairs = [(label[1].decode(), label[2].decode()) for label in series.messages(1)]
    [sample] = series.messages(2)
    return read_pprof(checked_labels(pairs, "__name__", "service_name", "__delta__"), sample[1])


def read_parca(headers, body):
    assert headers["Content-Type"] == "application/json"
    request = json.loads(body)
    assert request.keys() <= {"series", "normalized"}
    [series] = request["series"]
    [sample] = series["samples"]
    pairs = [(label["name"], label["value"]) for label in series["labels"]["labels"]]
    return read_pprof(checked_labels(pairs, "__name__"), base64.b64decode(sample["raw_profile"], validate=True))


def read_otlp(headers, body):
    assert headers["Content-Type"] == "application/x-protobuf" and headers["Content-Encoding"] == "gzip"
    raw = gzip.decompress(body)
    request = Message(raw)
    dictionary = Message(request[2])
    for table in range(1, 8):
        entries = dictionary.all(table)
        assert entries[0] == b"" and len(set(entries)) == len(entries), "a table lacks its empty entry, or has one twice"
    strings = [text.decode() for text in dictionary.all(5)]
    mappings, locations, functions, attributes, stacks = (dictionary.messages(field) for field in (1, 2, 3, 6, 7))

    def attributes_of(numbers):
        return frozenset((strings[attributes[each][1]], Message(attributes[each][2])[1].decode()) for each in numbers)

    def frames_of(location):
        assert location[1] < len(mappings) and dict(attributes_of(location.packed(4))).keys() <= {"profile.frame.type"}
        return [(strings[functions[line[1]][1]], line[2]) for line in location.messages(3)]

    [resource] = request.messages(1)
    labels = {each[1].decode(): Message(each[2])[1].decode() for each in Message(resource[1]).messages(1)}
    assert labels["service.name"] and len(raw) <= 4 << 20
    frames, found = [frames_of(each) for each in locations], []
    for profile in resource.messages(2)[0].messages(2):
        check_window(profile[3])
        kind, samples = Message(profile[1]), profile.messages(2)
        assert len(samples) <= 16000 and bool(profile[5]) == bool(profile[6]) == (strings[kind[1]] != "off_cpu")
        each = Profile(labels, f"{strings[kind[1]]}:{strings[kind[2]]}", profile[3], profile[4], Counter(), set(), raw)
        for sample in samples:
            [value], numbers = sample.packed(4), stacks[sample[1]].packed(1)
            assert 0 < len(numbers) <= 1000
            each.stacks[tuple(frame for number in numbers for frame in frames[number])] += value
            each.sample_labels.add(attributes_of(sample.packed(2)))
        found.append(each)
    return found


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        server.requests.append((time.monotonic(), self.headers))
        fault = next(server.faults, None)
        if fault == "hang":
            server.has_stopped.wait()
            self.close_connection = True
        elif fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True
        elif fault == "partial success":
            self.answer(200, b"\x0a\x02\x08\x01")
        elif fault:
            self.answer(fault, f"not for {self.headers['Authorization']}".encode(), Location="/elsewhere",
                        **({"Retry_After": 2} if fault == 429 else {}))
        else:
            self.take(body)

    def take(self, body):
        server = self.server
        try:
            assert self.path == PATHS[server.kind]
            read = {"pyroscope": read_pyroscope, "parca": read_parca, "otlp": read_otlp}[server.kind]
            server.profiles += read(self.headers, body)
            self.answer(200)
        except (AssertionError, LookupError, ValueError) as refusal:
            server.refusals.append(refusal)
            self.answer(400)


class Server(http.server.ThreadingHTTPServer):
    """It holds its port from the start, but refuses connections until `listen`."""

    def __init__(self, kind, faults, certificate):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.kind, self.faults, self.has_stopped = kind, iter(faults), threading.Event()
        self.profiles, self.requests, self.refusals, self.thread = [], [], [], None
        self.url = f"{kind}+http{'s' * bool(certificate)}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def listen(self):
        self.server_activate()
        self.thread = threading.Thread(target=self.serve_forever, args=[0.05])
        self.thread.start()

    def stacks(self, sample_type):
        return sum((each.stacks for each in self.profiles if each.type == sample_type), Counter())


@contextlib.contextmanager
def serving(kind, faults=(), certificate=None, listening=True):
    """Each fault is for one request: an HTTP status, "hang", "reset" or "partial success"."""
    with Server(kind, faults, certificate) as server:
        if listening:
            server.listen()
        try:
            yield server
        finally:
            server.has_stopped.set()
            if server.thread:
                server.shutdown()
    if server.refusals:
        raise server.refusals[0]


def pusher_of(recorder):
    """The pid of the process that does a recorder's pushing."""
    [parent] = [pid for pid in children_of(recorder) if Path(f"/proc/{pid}/comm").read_text() == "jitstack-push\n"]
    return children_of(parent)[0]
