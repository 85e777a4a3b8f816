import numpy as np

from show_attend_tell.encoders.features.batching import plan_batches, plan_by_count

LENGTHS = np.random.default_rng(0).integers(5, 20, 600)


def test_photos_with_one_caption_and_with_five_make_batches_of_as_many_captions():
    counts = np.tile([1, 5], 300)
    batches = plan_by_count(LENGTHS, counts, 10, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(600))
    assert {(counts[batch].sum(), np.ptp(counts[batch])) for batch in batches} == {(30, 0)}
    assert len({counts[batch[0]] for batch in batches[:15]}) == 2  # the two kinds are mixed


def test_with_equal_counts_it_is_the_plain_plan():
    by_count = plan_by_count(LENGTHS, np.full(600, 5), 16, np.random.default_rng(0))
    np.testing.assert_equal(by_count, plan_batches(LENGTHS, 16, np.random.default_rng(0)))
