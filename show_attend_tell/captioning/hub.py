"""Run folders on the Hugging Face Hub."""

from pathlib import Path

import huggingface_hub

from ..support.errors import InputError

PREFIX = "hf://"
_FILES = ["run.json", "weights-*.npz", "encoder-*/*.json", "*.safetensors", "*.weights.h5"]


def download(address: str) -> Path:
    """The folder of "hf://owner/name", or of "hf://owner/name@revision", in the hub's cache.

    Only settings and weights are fetched. With no network, the last download is used.
    """
    repository, _, revision = address.removeprefix(PREFIX).partition("@")
    try:
        folder = huggingface_hub.snapshot_download(
            repository, revision=revision or None, allow_patterns=_FILES
        )
    except Exception as error:  # the hub's clients raise errors of their own
        raise InputError(
            f"{address} could not be downloaded ({' '.join(str(error).split())}). Check the name "
            "and the network. A private model needs `hf auth login` or HF_TOKEN."
        ) from None
    if not Path(folder, "run.json").exists():
        raise InputError(f"{address} does not hold a trained model: it has no run.json")
    return Path(folder)
