"""Finds an embedding model's files in a folder, in the hub's cache, or else on the hub."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from netcopy.errors import NetcopyError

_TOKENIZER = "tokenizer.json"
# Where exports put the network, the smallest first.
_NETWORKS = (
    "onnx/model_quantized.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)


class ModelError(NetcopyError):
    """The model cannot be had, or is not one that embeds sentences."""


class ModelFiles(NamedTuple):
    network: Path
    tokenizer: Path

    def digest(self) -> str:
        digest = hashlib.sha256(self.tokenizer.read_bytes())
        with self.network.open("rb") as network:
            return hashlib.file_digest(network, lambda: digest).hexdigest()[:16]


def find(name: str, home: Path, *, download: bool) -> ModelFiles:
    """`name` is a folder, which may be relative to the home, or a model's name on the hub."""
    folder = home / Path(name).expanduser()
    if folder.is_dir():
        return _in_folder(folder)
    if name.startswith(("/", ".", "~")):
        raise ModelError(f"there is no folder {folder}")
    return _in_hub_cache(name) or _from_hub(name, download)


def _in_folder(folder: Path) -> ModelFiles:
    network = next((folder / each for each in _NETWORKS if (folder / each).is_file()), None)
    if not network or not (folder / _TOKENIZER).is_file():
        raise ModelError(f"{folder} must hold {_TOKENIZER}, and model.onnx or onnx/model.onnx")
    return ModelFiles(network, folder / _TOKENIZER)


def _in_hub_cache(name: str) -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        tokenizer = try_to_load_from_cache(name, _TOKENIZER)
        return _in_folder(Path(tokenizer).parent) if isinstance(tokenizer, str) else None
    except (ModelError, OSError):  # a download was cut short, or the cache is not ours to read
        return None
    except ValueError:
        raise ModelError("that is neither a folder nor a name such as owner/model") from None


def _from_hub(name: str, download: bool) -> ModelFiles:
    from huggingface_hub import hf_hub_download, list_repo_files
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not download:
        raise ModelError("it has not been downloaded to this machine")
    try:
        offered = list_repo_files(name)
        network = next((each for each in _NETWORKS if each in offered), None)
        if network and _TOKENIZER in offered:
            with disable_progress_bars():
                return ModelFiles(*(Path(hf_hub_download(name, f)) for f in (network, _TOKENIZER)))
    except Exception as error:  # the client lets those of its HTTP library through
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(f"it is no folder, and could not be downloaded ({cause})") from None
    raise ModelError(f"the hub has no ONNX export of it with a {_TOKENIZER}")
