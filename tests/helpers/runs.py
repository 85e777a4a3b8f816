"""Starting the command line, and reading what it leaves."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np


def start_cli(*arguments, prelude="", **environment):
    """The command line in a process of its own, as a user's shell would start it."""
    program = f"import sys\n{prelude}\nfrom show_attend_tell.cli import main\nsys.exit(main())"
    inherited = {k: v for k, v in os.environ.items() if k != "TF_CPP_MIN_LOG_LEVEL"}
    return subprocess.Popen(
        [sys.executable, "-c", program, *map(str, arguments)],
        env=inherited | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def train_command(data, config, **settings):
    """`train` for a tiny model, up to its --out."""
    tiny = {"preset": "shapes", "dim_embed": 6, "dim_hidden": 8, "dim_attention": 4, "epochs": 2}
    tiny |= {"batch_size": 4, "max_length": 6, "checkpoint_seconds": 0}
    config.write_text(json.dumps(tiny | settings))
    return ["train", data, "--config", config, "--out"]


def saved_weights(run):
    return dict(np.load(next(Path(run).glob("weights-*.npz"))))
