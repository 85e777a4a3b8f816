"""Makes the package's lexicon. It needs WordNet 3.0 (Debian's `wordnet-base`) and `wordfreq`.

    python -m tools.lexicon COCO

COCO is a data set of everyday photos, of which only the mean vector is kept. Embedding the names
takes about half an hour on two cores. It resumes, and a second run embeds only the new names.
"""

import argparse
from pathlib import Path

from show_attend_tell.support.tensorflow_setup import import_quietly, prefer_onednn

ENCODER = "siglip2-base+dinov2-small+block9"  # in int8, as in training, so that they share a cache
PHOTOS = 1000

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    arguments = parser.parse_args()
    prefer_onednn()
    import_quietly()

    import numpy as np

    import show_attend_tell as sat
    from show_attend_tell.encoders.features.inputs import CachedGrids
    from show_attend_tell.naming.lexicon import FOLDER, FORMAT_VERSION, Entry
    from show_attend_tell.naming.text_cache import embedded
    from show_attend_tell.support import files

    from .names import draw
    from .wordnet import WordNet

    encoder, train = sat.load_encoder(ENCODER).in_int8(), sat.load_dataset(arguments.data)["train"]
    grids = CachedGrids(train[:: max(len(train) // PHOTOS, 1)], encoder)
    head = encoder.photo_head()
    assert head
    vectors = [head(np.float32(grids.read([i]))) for i in range(len(grids.examples))]

    entries, texts = zip(*draw(WordNet(arguments.wordnet)), strict=True)
    mean, names = np.concatenate(vectors).mean(axis=0), embedded(texts)
    with files.atomic_write(FOLDER / "vectors.npz") as file:
        np.savez(file, format_version=FORMAT_VERSION, vectors=names, mean_photo=mean)
    rows = ("\t".join(map(str, entry)) + "\n" for entry in (Entry._fields, *entries))
    files.write_text(FOLDER / "names.tsv", "".join(rows))
    print(f"{len(entries):,} meanings are in {FOLDER}")
