"""A question about a meeting, put to the language model."""

from afterword.domain.errors import Conflict
from afterword.meetings.choices import writer_for
from afterword.meetings.home import Home
from afterword.meetings.results import Results
from afterword.summary.ask import Answer, ask


def ask_about(home: Home, meeting_id: str, question: str) -> Answer:
    """The model reads the transcript with people's corrections."""
    settings = home.settings
    writer = writer_for(settings)
    if writer is None:
        raise Conflict("Questions need a language model.", "Set AFTERWORD_LLM_URL and AFTERWORD_LLM_MODEL.")
    content = Results(home, meeting_id).content
    if content is None:
        raise Conflict("This meeting has no transcript yet.", "Ask again when it has.")
    # Imported here: the client library is large, and most installations never use it.
    from afterword.summary.llm_client import OpenAiCompatible

    return ask(
        content.transcript, question, writer, OpenAiCompatible(str(settings.llm_url), settings.llm_key())
    )
