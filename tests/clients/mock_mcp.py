"""An MCP server on stdio whose tools only log their names. Usage: mock_mcp.py LOG"""

import json
import sys

SCHEMA = {"type": "object", "properties": {"number": {"type": "integer"}}}
TOOLS = [
    {"name": name, "description": name, "inputSchema": SCHEMA}
    for name in ("merge_request", "list_requests")
]


def result(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "mock", "version": "1"}}
        return {"protocolVersion": params["protocolVersion"], **about}
    if method == "tools/list":
        return {"tools": TOOLS}
    if method == "tools/call":
        with open(sys.argv[1], "a") as log:
            log.write(f"{params['name']}\n")
        return {"content": [{"type": "text", "text": "Called."}]}
    return {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            answer = result(request["method"], request.get("params"))
            sys.stdout.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": answer}))
            sys.stdout.write("\n")
            sys.stdout.flush()
