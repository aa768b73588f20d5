"""ONNX Runtime, set up for one process per core."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from afterword.domain.speech import Floats

Session: TypeAlias = Callable[..., list[Floats]]
"""Takes a graph's inputs in their order, and returns its outputs."""


@cache
def _runtime() -> Any:
    # Official builds upload usage data unless this is set before the import.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)  # Failures arrive as exceptions; the rest is noise.
    # Models take turns, so one arena of working memory serves them all.
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, None)
    return onnxruntime


def open_session(path: Path, part: bytes | None = None) -> Session:
    """With `part`, a graph that was cut from the file's, and whose weights lie beside it."""
    onnxruntime = _runtime()
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(path.parent))
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every length of input.
    session = onnxruntime.InferenceSession(part or path, options, providers=["CPUExecutionProvider"])
    names = [entry.name for entry in session.get_inputs()]

    def run(*inputs: Any) -> list[Floats]:
        outputs: list[Floats] = session.run(None, dict(zip(names, inputs, strict=True)))
        return outputs

    return run
