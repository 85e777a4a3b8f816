import json

import pytest

from tests.helpers.models import assert_close
from tests.helpers.runs import free_port, saved_weights, start_cli, train_command

SMALL_SHARDS = """
from show_attend_tell.encoders.features import cache
cache.SHARD_SIZE = 2
"""


@pytest.mark.slow
def test_two_workers_give_one_device_s_update_and_only_the_chief_writes(
    cli, photo_folder, tmp_path
):
    # Adam would hide a gradient of the wrong scale. The last batch leaves one worker empty.
    settings = {"optimizer": "sgd", "learning_rate": 0.3, "clip_norm": 0.5, "dropout": 0}
    command = train_command(photo_folder, tmp_path / "c.json", epochs=1, batch_size=7, **settings)
    assert cli(*command, tmp_path / "alone")[0] == 0

    cluster = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(2)]}
    configs = [{"cluster": cluster, "task": {"type": "worker", "index": i}} for i in range(2)]
    empty = {"SAT_CACHE_DIR": str(tmp_path / "cache"), "prelude": SMALL_SHARDS}
    workers = [
        start_cli(*command, tmp_path / "both", TF_CONFIG=json.dumps(c), **empty) for c in configs
    ]
    try:
        errors = [worker.communicate(timeout=150)[1] for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert [worker.returncode for worker in workers] == [0, 0], errors
    assert_close(saved_weights(tmp_path / "both"), saved_weights(tmp_path / "alone"))
    indexes = [json.loads(x.read_text()) for x in tmp_path.glob("cache/features/*/*.json")]
    assert sum(len(index["grids"]) for index in indexes) == 22 + 5  # each photo once
    assert ["Finished" in error for error in errors] == [True, False]
    assert len(list((tmp_path / "both" / "logs").iterdir())) == 1
