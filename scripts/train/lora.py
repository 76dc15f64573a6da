"""The folder of a low-rank adapter (Hu et al. 2021), and that of its base."""

import json
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save
from torch import Tensor

MODELS = Path(__file__).resolve().parents[2] / "models"


def recipe(name: str) -> Any:
    return json.loads((MODELS / "sources" / f"{name}.json").read_text())


def base_folder(name: str) -> Path:
    """The files that a recipe pins, from Hugging Face or its cache."""
    source = recipe(name)
    files = list(source["files"])
    return Path(snapshot_download(source["repo"], revision=source["commit"], allow_patterns=files))


def save_adapter(
    folder: Path, tensors: dict[str, Tensor], role: str, base: str, licence: str, settings: Any
) -> None:
    source = recipe(base)
    config = {
        "model_type": "offhand_adapter",
        "version": 1,
        "role": role,
        "base": {"repo": source["repo"], "sha256": source["files"]["model.safetensors"]["sha256"]},
        "licence": licence,
        "settings": settings,
    }
    folder.mkdir(parents=True, exist_ok=True)
    halves = {name: tensor.detach().half().contiguous() for name, tensor in tensors.items()}
    (folder / "model.safetensors").write_bytes(save(halves))
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")


def load_adapter(folder: Path) -> tuple[dict[str, Tensor], Any]:
    """Its tensors and its settings."""
    tensors = {name: half.float() for name, half in load_file(folder / "model.safetensors").items()}
    return tensors, json.loads((folder / "config.json").read_text())["settings"]
