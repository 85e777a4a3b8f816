"""The default model's export beside Python: photos a second, memory, size and agreement.

    python -m benchmarks.serving COCO COCO_SAMPLE [--release CHECKOUT]

Each side has a process of its own, and they take turns. An export runs in the session loader, with
no server around it. Several clients each send it one photo at a time, as they would to a server.
"""

import argparse
import contextlib
import functools
import os
import re
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import show_attend_tell as sat
from benchmarks import startup
from benchmarks.common import CLI, in_turns, new_process, report, timed
from show_attend_tell.support.tensorflow_setup import optional_packages_hidden

CLIENTS = 2 * (os.cpu_count() or 1)

Said = tuple[str, list[str]]  # a caption and its tags

_side: list[Callable[[list[bytes], int], list[Said]]] = []  # this process's


def start_python() -> None:
    captioner = sat.Captioner.load()
    _side.append(
        lambda photos, _: [(x.text, [tag for tag, _ in x.tags]) for x in captioner.caption(photos)]
    )


def start_export(export: Path) -> None:
    with optional_packages_hidden():  # a server has no pandas or Matplotlib in its memory
        import tensorflow as tf

    session = tf.compat.v1.Session(graph=tf.Graph())
    with session.graph.as_default():
        meta = tf.compat.v1.saved_model.loader.load(session, ["serve"], str(export))
    signature = meta.signature_def["serving_default"]
    fetches = {name: info.name for name, info in signature.outputs.items()}

    def request(photo: bytes) -> Said:
        out = session.run(fetches, {signature.inputs["image_bytes"].name: [photo]})
        return out["caption"][0].decode(), [tag.decode() for tag in out["tags"][0] if tag]

    def serve(photos: list[bytes], clients: int) -> list[Said]:
        with ThreadPoolExecutor(clients) as pool:
            return list(pool.map(request, photos))

    request(sat.sample_photos()[0].read_bytes())  # the server too warms up before it takes clients
    _side.append(serve)


def said(photos: list[bytes]) -> list[Said]:
    return _side[0](photos, CLIENTS)


def rate(photos: list[bytes], clients: int = CLIENTS) -> float:
    return len(photos) / timed(lambda: _side[0](photos, clients))


def memory() -> dict[str, float]:
    """Megabytes, now and at most. Linux only."""
    status = dict(re.findall(r"(Vm\w+):\s+(\d+)", Path("/proc/self/status").read_text()))
    return {"memory_mb": int(status["VmRSS"]) * 1024e-6, "peak_mb": int(status["VmHWM"]) * 1024e-6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("coco", help="its val photos are those that the sides must agree on")
    add("full_size", help="a data set of photos that have not been shrunk, which are timed")
    add("--release", type=startup.checkout, help="a checkout whose export to compare with")
    add("--photos", type=int, default=100, help="at most so many of each")
    add("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    val, full_size = (
        [Path(str(x.photo)).read_bytes() for x in sat.load_dataset(data)[split][: arguments.photos]]
        for data, split in ((arguments.coco, "val"), (arguments.full_size, "train"))
    )
    checkouts = {"export": startup.HERE, "release": arguments.release}
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sides = {"python": stack.enter_context(new_process())}
        sides["python"].submit(start_python).result()
        figures: dict[str, Any] = {"python": {}}
        for name, checkout in checkouts.items():
            if checkout:
                startup.run([*CLI, "export", str(folder / name)], checkout)
                sides[name] = stack.enter_context(new_process())
                sides[name].submit(start_export, export := folder / name / "1").result()
                figures[name] = {"graph_mb": (export / "saved_model.pb").stat().st_size / 1e6}

        def ask(name: str, *work: Any) -> Any:
            return sides[name].submit(*work).result()

        pairs = zip(ask("python", said, val), ask("export", said, val), strict=True)
        agreement = {"photos": len(val), "equal": sum(ours == theirs for ours, theirs in pairs)}
        ways = {name: functools.partial(ask, name, rate, full_size) for name in sides}
        rates = in_turns(ways, arguments.rounds)
        for name in sides:
            figures[name] |= {"photos_per_second": rates[name], **ask(name, memory)}
        figures["export"]["latency_seconds"] = 1 / ask("export", rate, full_size[:8], 1)
    ratios = {f"export_over_{x}": rates["export"] / rates[x] for x in rates if x != "export"}
    report({**ratios, **figures, "captions_and_tags": agreement})


if __name__ == "__main__":
    main()
