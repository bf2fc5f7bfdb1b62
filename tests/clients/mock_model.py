"""Run a command beside a scripted model that speaks the clients' protocols on loopback.

Usage: mock_model.py STEPS REQUESTS COMMAND...

STEPS is a JSON list of the model's turns: a text, or a tool's name and arguments. The last one is
repeated for good. The body of each request is saved in the file REQUESTS, one to a line.
"""

import json
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from uuid import uuid4

PORT = 8642  # always free, since each run has a network namespace of its own
URL = f"http://127.0.0.1:{PORT}"


def named(*events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def unnamed(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def claude(step, id_):
    if isinstance(step, str):
        block, reason = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step}
    else:
        block, reason = {"type": "tool_use", "id": id_, "name": step[0], "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": id_, "role": "assistant", "model": "mock", "content": [], "usage": usage}
    return named(
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    )


def codex(step, id_):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(step[1], str):
        item = {"type": "custom_tool_call", "call_id": id_, "name": step[0], "input": step[1]}
    else:
        (namespace, _, name), arguments = step[0].rpartition("."), json.dumps(step[1])
        item = {"type": "function_call", "call_id": id_, "name": name, "arguments": arguments}
        item |= {"namespace": namespace} if namespace else {}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return named(
        {"type": "response.created", "response": {"id": id_}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": id_, "usage": usage}},
    )


def copilot(step, id_):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": id_, "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": id_, "object": "chat.completion.chunk"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    events = unnamed(
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    )
    return f"{events}data: [DONE]\n\n"


def gemini_answer(step):
    if isinstance(step, str):
        part = {"text": step}
    else:
        name, arguments = step
        part = {"functionCall": {"name": name, "args": arguments}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }


ENDPOINTS = {
    "messages": claude,
    "responses": codex,
    "completions": copilot,
    "streamGenerateContent": lambda step, _: unnamed(gemini_answer(step)),
    "generateContent": lambda step, _: json.dumps(gemini_answer(step)),
}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        endpoint = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        if endpoint not in ENDPOINTS:
            self.send_error(404)
            return
        with open(self.server.requests, "a") as file:
            file.write(json.dumps(request) + "\n")
        steps = self.server.steps
        # A request with no tools is a side call, such as for a title, and uses up no step.
        step = steps.pop(0) if request.get("tools") and len(steps) > 1 else steps[-1]
        kind = "application/json" if endpoint == "generateContent" else "text/event-stream"
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(ENDPOINTS[endpoint](step, f"id_{uuid4().hex}").encode())

    def log_message(self, *_):
        """The command's stderr stays its own."""


def main(steps, requests, *command):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        return "A client runs only in a network namespace that has nothing but loopback"
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.steps, server.requests = json.loads(steps), requests
    Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.run(command, timeout=120).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
