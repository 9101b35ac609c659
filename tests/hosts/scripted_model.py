"""Runs a host against a model that makes the given tool calls, one a turn. Start it in a new network namespace.

Standard input is JSON: `command`, `calls` (pairs of tool and arguments), and `record`, the file for the requests.
FIRST_ID in an argument stands for the first id in the previous answer. With `overflow`, the first reply says that the
context is full, and no more calls are made.
"""

import json
import re
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

PORT = 8099  # Always free, since the namespace is new.


def reply(request, calls):
    """The delta and the finish reason. A request without tools asks for something else, such as a title."""
    turn = sum(message["role"] == "assistant" for message in request["messages"])
    if not request.get("tools") or turn >= len(calls):
        # opencode 2 refuses a summary that lacks the headings of its template.
        headings = re.findall(r"(?<=\\n)##+ [\w ]+", json.dumps(request["messages"][-1]))
        return {"role": "assistant", "content": "\n".join([*headings, "Done."])}, "stop"
    name, arguments = calls[turn]
    ids = re.findall(r'"id":"(\w+)"', str(request["messages"][-1]["content"]))
    function = {"name": name, "arguments": json.dumps(arguments).replace("FIRST_ID", "".join(ids[:1]))}
    call = {"index": 0, "id": f"call_{turn}", "type": "function", "function": function}
    return {"role": "assistant", "tool_calls": [call]}, "tool_calls"


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        delta, reason = reply(request, self.server.calls)
        is_full = self.server.overflow and reason == "tool_calls"
        if is_full:
            self.server.calls = []
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for choice in ({"delta": delta, "finish_reason": None}, {"delta": {}, "finish_reason": reason}):
            chunk = {"id": "reply", "object": "chat.completion.chunk", "choices": [{"index": 0, **choice}]}
            if is_full and choice["finish_reason"]:
                chunk["usage"] = {"prompt_tokens": 199_000, "completion_tokens": 10, "total_tokens": 199_010}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")


def main():
    job = json.load(sys.stdin)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The host was not started: this network namespace has more than loopback.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.calls, server.overflow, server.requests = job["calls"], job["overflow"], []
    Thread(target=server.serve_forever, daemon=True).start()
    done = subprocess.run(job["command"], stdin=subprocess.DEVNULL, timeout=180)
    Path(job["record"]).write_text(json.dumps(server.requests))
    sys.exit(done.returncode)


if __name__ == "__main__":
    main()
