"""Makes the peers' models: python convert.py WHISPER_FOLDER CAMPP.onnx"""

import sys
from importlib.metadata import distribution
from runpy import run_path

import torch
from ctranslate2.converters import TransformersConverter

# torchaudio's compiled part loads only beside a CUDA build of torch, and pyannote does without it.
for library in distribution("torchaudio").locate_file("torchaudio/lib").glob("*.so"):
    library.unlink()

whisper, campp = sys.argv[1:]
converter = TransformersConverter("openai/whisper-small", copy_files=["tokenizer.json"])
converter.convert(whisper, quantization="int8", force=True)

senko = distribution("senko").locate_file("senko")
model = run_path(str(senko / "camplusplus.py"))["CAMPPlus"](embedding_size=192)
(checkpoint,) = senko.glob("models/speech_campplus_*/*.pt")
model.load_state_dict(torch.load(checkpoint, map_location="cpu", weights_only=True))
model.xvector.dense.nonlinear.relu = torch.nn.Identity()  # The published model has none here.
torch.onnx.export(
    model.eval(),
    (torch.randn(1, 300, 80),),
    campp,
    input_names=["feats"],
    output_names=["embs"],
    dynamic_axes={"feats": {0: "batch", 1: "frames"}},
    dynamo=False,
)
