"""How the answers of a language model's or a recogniser's server read to a person."""

from dataclasses import dataclass, field
from textwrap import shorten

from afterword.domain.errors import Hopeless, Problem


@dataclass(frozen=True, slots=True)
class KeyedService:
    name: str
    key_setting: str
    api_key: str | None = field(repr=False)

    def refusal(self, status: int, said: str, remedy: str = "") -> Problem:
        """`Hopeless` unless the status says that the same request may do better later."""
        if status in (401, 403):  # The server's own words may repeat the key.
            return Hopeless(f"{self.name} refused access ({status}).", f"Check {self.key_setting}.")
        said = shorten(said.replace(self.api_key, "…") if self.api_key else said, 200).rstrip(".")
        passes = status in (408, 409, 429) or status >= 500
        return (Problem if passes else Hopeless)(f"{self.name} answered {status}: {said}.", remedy)
