"""pyannote.audio's 3.1 recipe, with CAM++: python diarize.py CAMPP.onnx OUT.json AUDIO..."""

import json
import sys
from importlib.metadata import distribution
from pathlib import Path

import onnxruntime
import torch
from faster_whisper import decode_audio
from pyannote.audio import Model
from pyannote.audio.core.plda import PLDA
from pyannote.audio.pipelines import SpeakerDiarization

campp, out, *audios = sys.argv[1:]
segmentation = distribution("senko").locate_file("senko/models/pyannote_segmentation_3.0/pytorch_model.bin")
pipeline = SpeakerDiarization(
    legacy=True,
    segmentation=Model.from_pretrained(segmentation),
    segmentation_batch_size=32,
    embedding=campp,
    embedding_batch_size=32,
    embedding_exclude_overlap=True,
    clustering="AgglomerativeClustering",
    plda=PLDA.__new__(PLDA),  # This clustering has no use for one, but the default is a gated download.
)
pipeline._embedding.session_ = onnxruntime.InferenceSession(campp)  # Its own session has one thread.
pipeline.instantiate(
    {
        "segmentation": {"min_duration_off": 0.0},
        "clustering": {"method": "centroid", "min_cluster_size": 12, "threshold": 0.8},
    }
)
files = []
for audio in audios:
    found = pipeline({"waveform": torch.from_numpy(decode_audio(audio))[None], "sample_rate": 16_000})
    files.append(
        [
            {"speaker": speaker, "start_ms": round(turn.start * 1000), "end_ms": round(turn.end * 1000)}
            for turn, _, speaker in found.itertracks(yield_label=True)
        ]
    )
Path(out).write_text(json.dumps(files))
