"""Run a host in a network namespace of its own, against a model that makes the given tool calls, one a turn.

The model speaks both OpenAI's protocol, for opencode, and Anthropic's, for Claude Code.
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


def run_offline(folder, environment, command, calls, overflow=False, verdicts=None):
    """Run the command in the folder, and return all that was sent to the model.

    `calls` are pairs of tool and arguments. FIRST_ID in an argument stands for the first id in the previous answer.
    With `overflow`, the first reply says that the context is full, and no more calls are made.
    With `verdicts`, the model makes its calls even if it has no tools, and then gives that answer to the worksheet.
    """
    record = Path(environment["HOME"], "requests.json")
    job = {"command": command, "calls": calls, "overflow": overflow, "verdicts": verdicts, "record": str(record)}
    done = folder.run("unshare", "-rn", sys.executable, __file__, input=json.dumps(job), env=environment)
    print(done.stdout, done.stderr)  # pytest shows the host's log when a test fails.
    assert done.returncode == 0
    return json.loads(record.read_text())


def reply(request, calls, verdicts):
    """A text, or a call's id, tool and arguments. A request without tools asks for something else, such as a title."""
    turn = sum(message["role"] == "assistant" for message in request["messages"])
    if verdicts and turn >= len(calls):
        ids = re.findall(r'"id": ?"([0-9a-f]+)"', str(request["messages"]).rpartition('"files"')[2])
        return json.dumps(verdicts).replace("FIRST_ID", ids[0])
    if not (verdicts or request.get("tools")) or turn >= len(calls):
        # opencode 2 refuses a summary that lacks the headings of its template.
        headings = re.findall(r"(?<=\\n)##+ [\w ]+", json.dumps(request["messages"][-1]))
        return "\n".join([*headings, "Done."])
    name, arguments = calls[turn]
    ids = re.findall(r'"id":"(\w+)"', str(request["messages"][-1]["content"]))
    return f"call_{turn}", name, json.dumps(arguments).replace("FIRST_ID", "".join(ids[:1]))


def openai_events(answer, is_full):
    if isinstance(answer, str):
        delta, reason = {"content": answer}, "stop"
    else:
        key, name, arguments = answer
        call = {"index": 0, "id": key, "type": "function", "function": {"name": name, "arguments": arguments}}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    for change, end in (({"role": "assistant", **delta}, None), ({}, reason)):
        choice = {"index": 0, "delta": change, "finish_reason": end}
        chunk = {"id": "reply", "object": "chat.completion.chunk", "choices": [choice]}
        if is_full and end:
            chunk["usage"] = {"prompt_tokens": 199_000, "completion_tokens": 10, "total_tokens": 199_010}
        yield f"data: {json.dumps(chunk)}"
    yield "data: [DONE]"


def anthropic_events(answer, number):
    if isinstance(answer, str):
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}, "end_turn"
    else:
        key, name, arguments = answer
        block, reason = {"type": "tool_use", "id": key, "name": name, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": arguments}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"reply_{number}", "type": "message", "role": "assistant", "model": "m", "content": []}
    events = {
        "message_start": {"message": {**message, "usage": usage}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": reason}, "usage": usage},
        "message_stop": {},
    }
    return [f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}" for kind, fields in events.items()]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count_tokens" in self.path:
            self.send("application/json", ['{"input_tokens": 100}'])
            return
        self.server.requests.append(request)
        answer = reply(request, self.server.calls, self.server.verdicts)
        is_full = self.server.overflow and not isinstance(answer, str)
        if is_full:
            self.server.calls = []
        if "/chat/" in self.path:
            self.send("text/event-stream", openai_events(answer, is_full))
        else:
            self.send("text/event-stream", anthropic_events(answer, len(self.server.requests)))

    def send(self, content_type, events):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write("".join(f"{event}\n\n" for event in events).encode())


def main():
    job = json.load(sys.stdin)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The host was not started: this network namespace has more than loopback.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.calls, server.overflow, server.requests = job["calls"], job["overflow"], []
    server.verdicts = job["verdicts"]
    Thread(target=server.serve_forever, daemon=True).start()
    done = subprocess.run(job["command"], stdin=subprocess.DEVNULL, timeout=180)
    Path(job["record"]).write_text(json.dumps(server.requests))
    sys.exit(done.returncode)


if __name__ == "__main__":
    main()
