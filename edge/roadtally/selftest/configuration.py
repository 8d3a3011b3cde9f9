"""Whether the configuration is one that a node can start with."""

from pathlib import Path

from roadtally.aim.keys import check_key
from roadtally.config import SYSTEM_CONFIG, Config, read_config
from roadtally.errors import InputError
from roadtally.selftest.results import FAIL, PASS, WARN, Result

NAME = "configuration"


def check(given: Path | None) -> tuple[Result, Config | None]:
    path = given or SYSTEM_CONFIG
    try:
        config = read_config(path)
    except FileNotFoundError:
        if given:
            raise
        return Result(NAME, WARN, f"there is no {path}", "give --config FILE to check the camera and broker too"), None
    except PermissionError as error:
        return Result.of_error(NAME, error, "run the self-test with sudo"), None
    except InputError as error:
        return Result.of_error(NAME, error, "correct the file"), None
    return _judge(config, path), config


def _judge(config: Config, path: Path) -> Result:
    if config.source is None:
        return Result(NAME, FAIL, f"{path} has no camera", 'add [camera] with source = "picamera"')
    if not config.lines:
        status = WARN if isinstance(config.source, Path) else FAIL  # for a file, one is proposed
        return Result(NAME, status, f"{path} has no line to count on", "draw one with roadtally aim")
    try:
        if config.aim_key is not None:
            check_key(config.aim_key)
    except InputError as error:
        cause, _, fix = str(error).partition("; ")
        return Result(NAME, WARN, f"{cause}, so the aiming page will not open at boot", fix)
    count = len(config.lines)
    return Result(NAME, PASS, f"{path}: node {config.node}, {count} line{'s' * (count > 1)}")
