"""Settings, from `AFTERWORD_*` variables and then `afterword.toml`."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import AfterValidator, Field, HttpUrl, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from afterword.delivery.settings import DeliverySettings
from afterword.domain.errors import UnusableInput
from afterword.domain.llm import MIN_CONTEXT_TOKENS
from afterword.domain.wording import validation_problems
from afterword.meetings.recogniser_settings import RecogniserSettings
from afterword.meetings.service_settings import ServiceSettings

SETTINGS_FILE = "afterword.toml"

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings, DeliverySettings, RecogniserSettings, ServiceSettings):
    model_config = SettingsConfigDict(
        env_prefix="AFTERWORD_", env_ignore_empty=True, str_strip_whitespace=True, frozen=True
    )

    home: Folder = Field(
        default_factory=lambda: platformdirs.user_data_path("afterword"),
        description="Holds the database, the files and the workers' scratch space.",
    )
    models: Folder = Field(
        default_factory=lambda: platformdirs.user_cache_path("afterword"),
        description="Holds the converted speech models. A filled folder needs no network.",
    )
    database_url: SecretStr | None = Field(
        None, description="`postgresql://user:password@host/name`, for a pool."
    )
    storage_url: str | None = Field(None, pattern="^s3://", description="`s3://bucket/prefix`, for a pool.")

    jobs: int | None = Field(
        None, ge=1, le=256, description="Runners in a worker. One a core, and fewer where memory is short."
    )
    lease_seconds: float = Field(30, ge=1, description="How long a runner works on without the database.")
    task_memory_mb: int = Field(4096, ge=64, description="A runner that grows past this is stopped.")

    llm_url: HttpUrl | None = Field(None, description="An OpenAI-compatible endpoint that writes the notes.")
    llm_model: str | None = Field(None, description="The model's name there.")
    llm_api_key: SecretStr | None = Field(None, description="Its key, if it needs one.")
    llm_context_tokens: int = Field(
        4096, ge=MIN_CONTEXT_TOKENS, description="What that server allows for one request and its reply."
    )
    templates: Folder | None = Field(None, description="A folder of your own templates for written notes.")

    def llm_key(self) -> str | None:
        return self.llm_api_key.get_secret_value() if self.llm_api_key else None


def load_settings() -> Settings:
    """The file is looked for in the current folder, and then in the user's configuration folder."""
    places = (Path(SETTINGS_FILE), platformdirs.user_config_path("afterword") / SETTINGS_FILE)
    path = next((place for place in places if place.is_file()), None)
    written = _read_file(path) if path else {}
    overridden = {name for name in written if os.environ.get(f"AFTERWORD_{name.upper()}")}
    try:
        return Settings(**{name: value for name, value in written.items() if name not in overridden})
    except ValidationError as error:
        source = f"the AFTERWORD_* variables and {path}" if path else "the AFTERWORD_* variables"
        raise UnusableInput(
            f"A setting is wrong. {validation_problems(error)}", f"Check {source}."
        ) from error


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UnusableInput(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UnusableInput(
            f"{path} is not valid TOML: {error}.", 'Write each line as name = "value".'
        ) from error
    return {name.lower().removeprefix("afterword_"): value for name, value in values.items() if value != ""}
