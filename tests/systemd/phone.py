"""phone.py HOST KEY [UNIX_S]: on the aiming page, sets the clock if given a time, and renames the line "aimed"."""

import json
import sys
from urllib.request import Request, urlopen

host, key, *times = sys.argv[1:]


def ask(path, body=None, session=""):
    headers = {"Content-Type": "application/json", "X-Session": session}
    return json.load(urlopen(Request(f"http://{host}:8420/{path}", body and json.dumps(body).encode(), headers)))


session = ask("enter", {"secret": key})["session"]
plan = ask("plan", None, session)["plan"]
plan["lines"][0]["name"] = "aimed"
for unix_s in times:
    ask("clock", {"unix_s": float(unix_s)}, session)
ask("save", plan, session)
