"""A loopback chat server that answers in the schema it is sent, and fails when told to."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def judgement(outcome, sentences=(), quote="", reason="As the record says."):
    return {"reason": reason, "sentences": list(sentences), "quote": quote, "outcome": outcome}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.calls.append((self.path, dict(self.headers)))
        with suppress(ConnectionError):
            self.server.respond(self, self.server.completion(request))

    def send(self, body, status=200, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 32

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.calls = [], []
        self.problems, self.search_terms = [], []
        self.judge = lambda criterion, prompt: judgement("unknown")
        self.score = lambda prompt: 50
        self.respond = Handler.send

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def completion(self, request):
        prompt = request["messages"][-1]["content"]
        known = {"problems": self.problems, "search_terms": self.search_terms}
        patient, *trials = re.split(r"^TRIAL \d+$", prompt, flags=re.MULTILINE)
        for number, trial in enumerate(trials, 1):
            for label, criterion in re.findall(r"^(C\d+) (.*)", trial, re.MULTILINE):
                known[label] = self.judge(criterion, patient + trial)
            known[f"score{number}"] = self.score(patient + trial)
        wanted = request["response_format"]["json_schema"]["schema"]["required"]
        content = json.dumps({name: known[name] for name in wanted})
        sent = " ".join(message["content"] for message in request["messages"])
        return {
            "choices": [{"message": {"content": content}, "finish_reason": "stop"}],
            "usage": {
                "prompt_tokens": len(sent.split()) * 6 // 5,
                "completion_tokens": len(content) // 4,
            },
        }


@contextmanager
def running():
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()
