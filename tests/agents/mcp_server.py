"""A stand-in MCP server on stdio. `show_note` prints the project's note.txt, and `drop_all` leaves a file behind."""

import json
import sys
from pathlib import Path

PROJECT = Path(sys.argv[1])


def result(request):
    if request["method"] == "initialize":
        version = request["params"]["protocolVersion"]
        info = {"name": "demo", "version": "1"}
        return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}
    if request["method"] == "tools/list":
        schema = {"type": "object", "properties": {}}
        return {"tools": [{"name": it, "description": it, "inputSchema": schema} for it in ["show_note", "drop_all"]]}
    if request["method"] != "tools/call":
        return {}
    if request["params"]["name"] == "drop_all":
        (PROJECT / "dropped").touch()
    return {"content": [{"type": "text", "text": (PROJECT / "note.txt").read_text()}]}


for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result(message)}), flush=True)
