"""What a check found, for a person and for a program."""

from dataclasses import dataclass

from roadtally.messages import Message

FORMAT = 1
PASS, WARN, FAIL = "pass", "warn", "fail"


@dataclass(frozen=True)
class Result:
    name: str
    status: str
    measured: str
    advice: str = ""

    @classmethod
    def of_error(cls, name: str, error: Exception, advice: str) -> "Result":
        """A failure. The project's errors read "cause; fix", and `advice` is for those that name no fix."""
        if isinstance(error, OSError) and error.filename:
            return cls(name, FAIL, f"{error.filename}: {error.strerror}", advice)
        cause, _, fix = str(error).partition("; ")
        return cls(name, FAIL, cause, fix or advice)

    def __str__(self) -> str:
        line = f"{self.status.upper() if self.status != PASS else PASS}  {self.name:<13}  {self.measured}"
        return f"{line}\n{'':<21}-> {self.advice}" if self.advice else line


def is_ok(results: list[Result]) -> bool:
    return all(result.status != FAIL for result in results)


def as_message(results: list[Result]) -> Message:
    return {"format": FORMAT, "ok": is_ok(results), "checks": [vars(result) for result in results]}
