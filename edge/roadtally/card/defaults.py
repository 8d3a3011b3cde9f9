"""What a node runs with until it is told otherwise. It needs no library, so it loads while an image is built."""

STATE_DIR = "/var/lib/roadtally"
DEFAULTS = {
    "state_dir": STATE_DIR,
    "camera": {"source": "picamera"},
    "lines": [{"name": "main", "from": [0.5, 0.2], "to": [0.5, 1.0]}],
}
