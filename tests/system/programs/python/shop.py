"""A WSGI application, whose C extension calls back into Python. One line is slow."""

import json

import pricing

CODES = [f"code-{number}" for number in range(6000)]


def discount(item):
    code = f"code-{item * 31}"
    is_known = any(code + "!" == each for each in CODES)  # @slow
    return 10 if is_known else 0


def application(environ, start_response):
    body = json.dumps({"total": pricing.total(discount, 10)}).encode()
    start_response("200 OK", [("Content-Length", str(len(body)))])
    return [body]
