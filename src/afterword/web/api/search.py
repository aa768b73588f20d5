"""Full-text search."""

from typing import Annotated

from fastapi import APIRouter, Query

from afterword.meetings.editing import search
from afterword.meetings.people.access import Role, require_role, visible_to
from afterword.web.callers import CurrentHome, Known

router = APIRouter(tags=["Search"])


@router.get("/search")
def search_transcripts(
    caller: Known,
    home: CurrentHome,
    q: Annotated[str, Query(max_length=1000, description="Words that one line must all have.")],
    meeting: Annotated[str | None, Query(description="Only this meeting, with all of its hits.")] = None,
    after: Annotated[int | None, Query(ge=0, lt=2**31, description="`next` of the page before.")] = None,
) -> search.Found:
    """Over the corrected transcripts that the caller may read, newest meeting first."""
    require_role(caller, Role.ADMIN, Role.USER, Role.VIEWER)
    return search.search(home, q, visible_to(caller), meeting_id=meeting, after=after)
