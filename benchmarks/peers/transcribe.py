"""faster-whisper, int8, greedy and batched: python transcribe.py MODEL OUT.json AUDIO"""

import json
import os
import sys
from pathlib import Path

from faster_whisper import BatchedInferencePipeline, WhisperModel

model, out, audio = sys.argv[1:]
whisper = WhisperModel(model, device="cpu", compute_type="int8", cpu_threads=os.cpu_count())
segments, _ = BatchedInferencePipeline(whisper).transcribe(audio, beam_size=1, batch_size=8)
Path(out).write_text(json.dumps([{"speaker": None, "text": segment.text} for segment in segments]))
