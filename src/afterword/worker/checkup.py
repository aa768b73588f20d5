"""What `afterword doctor` tries. Each check gives one line, or raises `Problem`."""

import secrets
import shutil
from collections.abc import Callable

import sqlalchemy as sa

from afterword.delivery.checks import check_drive, check_mail
from afterword.domain.errors import Problem
from afterword.domain.llm import Prompt
from afterword.meetings.choices import writer_for
from afterword.meetings.home import open_home
from afterword.meetings.settings import Settings
from afterword.pipeline.machines import PIPELINE_VERSION
from afterword.store.files import Storage
from afterword.workflow import views
from afterword.workflow.tables import flows

_LEAST_FREE_BYTES = 2 * 10**9
_LLM_TIMEOUT_S = 60
_YES_OR_NO = {
    "type": "object",
    "properties": {"ready": {"type": "boolean"}},
    "required": ["ready"],
    "additionalProperties": False,
}


def check_database(settings: Settings) -> str:
    engine = open_home(settings).engine
    try:
        with engine.begin() as connection:
            connection.execute(flows.delete().where(sa.false()))  # changes nothing, but needs the right to
            meetings = connection.scalar(sa.select(sa.func.count()).select_from(flows))
            workers = sum(one.version == PIPELINE_VERSION for one in views.live_workers(connection))
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).strip().splitlines()[0]
        raise Problem(f"The database takes no writes: {cause}.", "Check its permissions.") from error
    finally:
        engine.dispose()
    kind = "SQLite" if engine.dialect.name == "sqlite" else "PostgreSQL"
    return f"{kind} takes writes. Meetings: {meetings}. Running workers: {workers}."


def check_storage(settings: Settings) -> str:
    files = Storage.at(settings.storage_url, settings.home).of(f"doctor-{secrets.token_hex(4)}", durable=True)
    files.read(files.write(secrets.token_bytes(1024)))
    files.remove_all()
    return f"A file was written, read back and removed in {settings.storage_url or settings.home}."


def check_disk(settings: Settings) -> str:
    free_bytes = shutil.disk_usage(settings.home).free
    found = f"{free_bytes / 10**9:.1f} GB are free in {settings.home}."
    if free_bytes < _LEAST_FREE_BYTES:
        raise Problem(f"Only {found}", "Free some space, or set AFTERWORD_KEEP_CHUNKS_DAYS.")
    return found


def check_models(settings: Settings) -> str:
    import numpy as np

    from afterword.domain.speech import SPEECH_RATE
    from afterword.speech.encoder import ENCODER
    from afterword.speech.models import LocalModels
    from afterword.speech.segmenter import WINDOW_SAMPLES

    if not any(settings.models.glob(f"*/{ENCODER}")):
        return "Not here yet. The first transcript downloads them, or `afterword fetch-models` does now."
    models = LocalModels(settings.models, lambda *_: None)
    hiss = np.random.default_rng(0).normal(0, 0.01, WINDOW_SAMPLES).astype(np.float32)
    try:
        list(models.segmenter().probabilities([hiss]))
        models.recognizer().words(hiss[:SPEECH_RATE])
    except Problem:
        raise
    except Exception as error:  # ONNX Runtime's errors have no common base.
        raise Problem(
            f"The models do not run: {str(error).splitlines()[0].rstrip('.')}.",
            f"Remove {settings.models} and run `afterword fetch-models`.",
        ) from error
    return f"The speech detector and the recogniser in {settings.models} load and run."


def check_recogniser(settings: Settings) -> str:
    chosen = settings.recogniser()
    if chosen is None:
        return "The built-in recogniser is used."
    return f"Set to {chosen.name}, model {chosen.model}. No sound was sent to try it."


def check_language_model(settings: Settings) -> str:
    writer = writer_for(settings)
    if writer is None:
        return "None is set, so the built-in notes are used."
    from afterword.summary.llm_client import OpenAiCompatible

    model = OpenAiCompatible(str(settings.llm_url), settings.llm_key(), timeout_s=_LLM_TIMEOUT_S)
    model.reply(Prompt(writer.model, 'Reply in JSON: {"ready": true}', "Are you ready?", _YES_OR_NO, 1000))
    return f"{writer.model} answers."


CHECKS: dict[str, Callable[[Settings], str]] = {
    "database": check_database,
    "storage": check_storage,
    "disk": check_disk,
    "models": check_models,
    "ASR": check_recogniser,
    "SMTP": check_mail,
    "WebDAV": check_drive,
    "LLM": check_language_model,
}
