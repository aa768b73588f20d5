"""What each `--quality` spends. docs/recording.md gives the reasons."""

from dataclasses import dataclass

from afterword.domain.limits import MAX_MEETING_MS
from afterword.domain.meeting import Quality
from afterword.planning.layouts import Rect


@dataclass(frozen=True, slots=True)
class Profile:
    canvas: Rect
    fps: int
    file_fps: int
    """The most frames a second that a single file keeps."""
    grid_qp: int
    stage_qp: int
    """A large face bears a coarser quantiser than a small one, and text needs a finer one."""
    screen_qp: int
    ceiling_kbps: int
    sharp_decoders: float
    """How many sharp camera layers may be decoded at once, on average, for speakers in the grid."""
    stage_run_up_ms: int | None
    """`auto` waits with the stage until the sharp layer's last keyframe is this near. None keeps the grid."""
    always_sharpest: bool = False


_HD, _FULL_HD = Rect(0, 0, 1280, 720), Rect(0, 0, 1920, 1080)

PROFILES = {
    Quality.FAST: Profile(
        _HD,
        fps=15,
        file_fps=30,
        grid_qp=28,
        stage_qp=29,
        screen_qp=28,
        ceiling_kbps=3000,
        sharp_decoders=0,
        stage_run_up_ms=None,
    ),
    Quality.BALANCED: Profile(
        _HD,
        fps=25,
        file_fps=30,
        grid_qp=26,
        stage_qp=27,
        screen_qp=27,
        ceiling_kbps=5000,
        sharp_decoders=1.4,
        stage_run_up_ms=30_000,
    ),
    Quality.BEST: Profile(
        _FULL_HD,
        fps=25,
        file_fps=60,
        grid_qp=26,
        stage_qp=26,
        screen_qp=23,
        ceiling_kbps=12_000,
        sharp_decoders=0,
        stage_run_up_ms=MAX_MEETING_MS,
        always_sharpest=True,
    ),
}
