"""What a person typed, as options to store with a meeting."""

from dataclasses import replace

from afterword.domain.errors import UnusableInput
from afterword.domain.languages import supported_language
from afterword.domain.llm import Writer
from afterword.domain.meeting import Options
from afterword.domain.recognisers import Recogniser
from afterword.meetings.settings import Settings
from afterword.summary.templates import load_template


def spoken_language(typed: str | None, recogniser: Recogniser | None = None) -> str | None:
    return supported_language(typed, recogniser) if typed else None


def writer_for(settings: Settings, template: str | None = None, language: str | None = None) -> Writer | None:
    """None, for the built-in notes, when no language model is set."""
    if settings.llm_url is None:
        if template or language:
            raise UnusableInput(
                "Templates and a language for the notes need a language model.",
                "Set AFTERWORD_LLM_URL and AFTERWORD_LLM_MODEL.",
            )
        return None
    if not settings.llm_model:
        raise UnusableInput(
            "AFTERWORD_LLM_URL is set, but no model is named.", "Set AFTERWORD_LLM_MODEL too."
        )
    name = template or "general"
    return Writer(
        settings.llm_model,
        settings.llm_context_tokens,
        name,
        load_template(name, settings.templates),
        language,
    )


def with_current_model(options: Options, stage: str, settings: Settings) -> Options:
    """For a retry, which may come because the model's name or context has been put right since."""
    if stage == "summary" and options.writer and settings.llm_model:
        writer = replace(options.writer, model=settings.llm_model, context_tokens=settings.llm_context_tokens)
        return replace(options, writer=writer)
    if stage == "transcript" and options.recogniser and options.recogniser.name is settings.recogniser_name():
        return replace(options, recogniser=settings.recogniser())
    return options
