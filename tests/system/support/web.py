"""A client for the services that tests start on loopback."""

import contextlib
import http.client


def connect(port):
    return contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60))


def ask(connection, route):
    connection.request("GET", route)
    answer = connection.getresponse()
    body = answer.read()
    assert answer.status == 200, body
    return body
