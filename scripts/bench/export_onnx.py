"""Exports a model to ONNX, the way models are usually prepared for onnxruntime-web.

Usage: export_onnx.py embedder|entailer|graph SOURCE int8|float OUT_FOLDER
SOURCE is a model folder, whose graph will take `input_ids` of shape [1, tokens], or for `graph` an
fp32 ONNX file. `float` writes fp32 and fp16. The files get the names that Transformers.js expects.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.onnx_model import OnnxModel
from transformers import AutoModel, AutoModelForSequenceClassification

TOLERANCE = 0.01
FP16_TOLERANCE = 0.05


class Embedder(torch.nn.Module):
    def __init__(self, folder: str) -> None:
        super().__init__()
        self.bert = AutoModel.from_pretrained(folder, attn_implementation="eager")

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self.bert(input_ids).last_hidden_state


class Entailer(torch.nn.Module):
    def __init__(self, folder: str) -> None:
        super().__init__()
        self.model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids).logits


def some_tokens(count: int) -> torch.Tensor:
    return torch.arange(2000, 2000 + count).unsqueeze(0)


def output_of(graph: Path) -> torch.Tensor:
    """A trace can freeze the example's length into the graph, so this has another length."""
    tokens = some_tokens(23).numpy()
    inputs = {"input_ids": tokens, "attention_mask": tokens * 0 + 1, "token_type_ids": tokens * 0}
    # On a CPU, its fusion of layer norms trips over the casts that it adds to an fp16 graph.
    session = onnxruntime.InferenceSession(graph, disabled_optimizers=["SimplifiedLayerNormFusion"])
    (output,) = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})
    return torch.tensor(output)


def export(model: torch.nn.Module, out: Path) -> None:
    torch.onnx.export(
        model,
        (some_tokens(12),),
        str(out),
        input_names=["input_ids"],
        output_names=["logits" if isinstance(model, Entailer) else "output"],
        dynamic_axes={"input_ids": {1: "tokens"}},
        opset_version=17,
        dynamo=False,
    )
    torch.testing.assert_close(output_of(out), model(some_tokens(23)), atol=TOLERANCE, rtol=0)


def halve(fp32: Path, out: Path) -> None:
    """Constants are folded first. The runtime cannot in fp16, and would redo them in every pass."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(out)
    onnxruntime.InferenceSession(fp32, options)
    model = OnnxModel(onnx.load(out))
    model.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    model.save_model_to_file(str(out))
    torch.testing.assert_close(output_of(out), output_of(fp32), atol=FP16_TOLERANCE, rtol=0)


if __name__ == "__main__":
    kind, source, precision, folder = sys.argv[1:]
    Path(folder).mkdir()
    graph = Path(folder, "model.onnx")
    if kind == "graph":
        shutil.copyfile(source, graph)
    else:
        kinds: dict[str, Any] = {"embedder": Embedder, "entailer": Entailer}
        with torch.no_grad():
            export(kinds[kind](source).eval(), graph)
    if precision == "float":
        halve(graph, Path(folder, "model_fp16.onnx"))
    else:
        int8 = Path(folder, "model_quantized.onnx")
        quantize_dynamic(
            graph, int8, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
        )
        graph.unlink()
