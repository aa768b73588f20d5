"""How work is declared: a `Task` is a function, and a `Job` is one call of it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar, get_args, get_type_hints

from pydantic import TypeAdapter

A = TypeVar("A")
R = TypeVar("R")


@dataclass(frozen=True, slots=True)
class Retry:
    tries: int = 3
    first_delay: timedelta = timedelta(seconds=1)
    growth: float = 4

    def delay_after(self, failures: int) -> timedelta:
        return self.first_delay * self.growth ** (failures - 1)


@dataclass(frozen=True, slots=True)
class Wait:
    every: timedelta
    deadline: timedelta


@dataclass(frozen=True, slots=True)
class NotYet:
    """A waiting task's answer. It frees the runner and uses up no try."""

    reason: str


@dataclass(frozen=True)
class Task(Generic[A, R]):
    """`function(argument, tools)` runs in a runner, and never returns None.

    Its type hints say how the argument and the result are stored.
    """

    function: Callable[[A, Any], R | NotYet]
    queue: str
    version: int
    """Raise it when results that are already stored must not be used any more."""
    retry: Retry
    wait: Wait | None
    patience: timedelta
    """How long another server may keep it waiting, on top of its time limit."""

    @property
    def name(self) -> str:
        return f"{self.function.__module__}:{self.function.__name__}"

    @cached_property
    def argument_type(self) -> TypeAdapter[A]:
        return TypeAdapter(next(iter(get_type_hints(self.function).values())))

    @cached_property
    def result_type(self) -> TypeAdapter[R]:
        returned = get_type_hints(self.function)["return"]
        if self.wait:
            (returned,) = (kind for kind in get_args(returned) if kind is not NotYet)
        return TypeAdapter(returned)

    def call(self, argument: bytes, tools: object) -> bytes | NotYet:
        """From the stored argument to the result to store."""
        result = self.function(self.argument_type.validate_json(argument), tools)
        return result if isinstance(result, NotYet) else self.result_type.dump_json(result)

    def job(self, argument: A, *, work_s: float = 1, once: str | None = None) -> "Job[R]":
        """One call.

        The argument is the result's key, so it holds all that the result depends on and nothing more.
        `work_s` is the expected CPU time: it sets the time limit, the share of progress, and the place
        in the queue. With `once`, that text is the key instead, and no rerun repeats the call after it
        has succeeded: use it for effects on the outside world.
        """
        return Job(self, self.argument_type.dump_json(argument), work_s, once)


@dataclass(frozen=True, slots=True)
class Job(Generic[R]):
    task: Task[Any, R]
    argument: bytes
    work_s: float
    once: str | None


def task(
    queue: str,
    *,
    version: int = 1,
    retry: Retry = Retry(),
    wait: Wait | None = None,
    patience: timedelta = timedelta(),
) -> Callable[[Callable[[A, Any], R | NotYet]], Task[A, R]]:
    """Declare a module-level function as a task. Runners find it by its module and name."""
    return lambda function: Task(function, queue, version, retry, wait, patience)


def find_task(name: str) -> Task[Any, Any]:
    found: Task[Any, Any] = resolve_name(name)
    return found
