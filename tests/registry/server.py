"""A loopback ClinicalTrials.gov that follows the OpenAPI spec, and fails when told to."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PAGING = {"countTotal", "pageSize", "pageToken"}
SEARCH = {"query.cond", "query.locn", "query.term", "filter.overallStatus", "filter.ids", "fields"}


def study(number, status="RECRUITING", condition="Asthma", updated="2026-06-01", **place):
    return {
        "protocolSection": {
            "identificationModule": {"nctId": f"NCT9{number:07}", "briefTitle": "Invented"},
            "statusModule": {
                "overallStatus": status,
                "lastUpdatePostDateStruct": {"date": updated},
            },
            "conditionsModule": {"conditions": [condition]},
            "eligibilityModule": {"minimumAge": "18 Years"},
            "contactsLocationsModule": {"locations": [place or {"country": "United States"}]},
        }
    }


def id_of(record):
    return record["protocolSection"]["identificationModule"]["nctId"]


def _mentions(module, search):
    terms = [term.strip('()"').lower() for term in search.split(" OR ")]
    return any(term in json.dumps(module, ensure_ascii=False).lower() for term in terms)


def _fits(record, query):
    protocol = record["protocolSection"]
    status = protocol.get("statusModule", {})
    updated = status.get("lastUpdatePostDateStruct", {}).get("date", "")
    tests = {
        "query.cond": lambda text: _mentions(protocol.get("conditionsModule"), text),
        "query.locn": lambda text: _mentions(protocol.get("contactsLocationsModule"), text),
        "query.term": lambda text: (
            updated >= re.fullmatch(r"AREA\[LastUpdatePostDate\]RANGE\[([\d-]{10}),MAX\]", text)[1]
        ),
        "filter.overallStatus": lambda text: status.get("overallStatus") in re.split("[,|]", text),
        "filter.ids": lambda text: id_of(record) in re.split("[,|]", text),
    }
    return all(tests[name](text) for name, text in query.items() if name in tests)


class Registry:
    def __init__(self):
        self.url = ""
        self.studies = {}
        self.date = "2026-12-01"
        self.page_limit = 1000
        self.faults = {}
        """By the number of the request to /studies: a status, "empty", "cut", "drop" or a call."""
        self.retry_after = "0"
        self.requests = []
        self.tokens = {}
        self.served = []

    def publish(self, *records, date=None):
        self.studies.update((id_of(record), record) for record in records)
        self.date = date or self.date

    def page(self, query, empty):
        search = {name: text for name, text in query.items() if name not in PAGING}
        issued_for, after = self.tokens.get(query.get("pageToken"), (None, ""))
        if search.keys() - SEARCH or ("pageToken" in query and issued_for != search):
            return 400, b"unknown parameter or page token"
        found = [s for name, s in sorted(self.studies.items()) if name > after and _fits(s, search)]
        size = 0 if empty else min(int(query.get("pageSize", 10)), self.page_limit)
        page = {"studies": found[:size]}
        if len(found) > size:
            page["nextPageToken"] = f"token{len(self.requests)}"
            self.tokens[page["nextPageToken"]] = search, id_of(found[size - 1]) if size else after
        if query.get("countTotal") == "true" and "pageToken" not in query:
            page["totalCount"] = len(found)
        if query.get("fields") == "NCTId":
            names = ({"identificationModule": {"nctId": id_of(s)}} for s in found[:size])
            page["studies"] = [{"protocolSection": name} for name in names]
        else:
            self.served += map(id_of, found[:size])
        return 200, json.dumps(page).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry, address = self.server.registry, urlsplit(self.path)
        if address.path == "/api/v2/version":
            version = {"apiVersion": "2.0.5", "dataTimestamp": f"{registry.date}T09:00:05"}
            return self.reply(200, json.dumps(version).encode())
        if address.path != "/api/v2/studies":
            return self.reply(404, b"")
        registry.requests.append(dict(parse_qsl(address.query)))
        fault = registry.faults.get(len(registry.requests))
        if callable(fault):
            return fault()
        if fault == "drop":
            return None
        if isinstance(fault, int):
            return self.reply(fault, b"<html>Try later</html>")
        status, body = registry.page(registry.requests[-1], fault == "empty")
        return self.reply(status, body, len(body) // 2 if fault == "cut" else None)

    def reply(self, status, body, sent=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 429:
            self.send_header("Retry-After", self.server.registry.retry_after)
        self.end_headers()
        self.wfile.write(body[:sent])

    def log_message(self, *_):
        pass


@contextmanager
def running():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.registry = Registry()
        server.registry.url = f"http://127.0.0.1:{server.server_port}/api/v2"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.registry
        finally:
            server.shutdown()
