"""Every option's range is checked where it is declared, and its extremes work."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from show_attend_tell import InputError
from show_attend_tell.search.options import Decoding
from show_attend_tell.serving.limits import Limits
from show_attend_tell.support.options import Range
from show_attend_tell.training.settings import Settings
from tests.helpers.photos import small_photo

NUMBERS = [
    (owner, option)
    for owner in (Settings, Decoding, Limits)
    for option in owner.declared().values()
    if option.kind in (int, float)
]


def ends(option):
    low, high, above, below = option.allowed
    return option.kind(low + 1e-9 * above), option.kind(high - 1e-9 * below)


@pytest.mark.parametrize(("owner", "option"), NUMBERS, ids=[option.name for _, option in NUMBERS])
def test_a_number_outside_its_range_is_named(owner, option):
    assert isinstance(option.allowed, Range)
    low, high = ends(option)
    for value in (low - 1, 2 * high + 1, 2**200, math.nan, math.inf, -math.inf, "1", True):
        with pytest.raises(InputError, match=f"{option.name} is .*, and must be a"):
            owner.of({option.name: value})


@pytest.mark.parametrize("flag", ["--length-penalty=-11", "--seed=2199023255552"])
@pytest.mark.parametrize("command", ["caption a.jpg", "evaluate x", "export x", "train x --out y"])
def test_so_is_a_flag_s(command, flag, cli):
    status, _, err = cli(*command.split(), flag)
    assert (status, "and must be a" in err.splitlines()[-1]) == (2, True)


def extremes(owner, names):
    declared = owner.declared()
    return st.fixed_dictionaries(
        {}, optional={x: st.sampled_from(ends(declared[x])) for x in names}
    )


@pytest.mark.slow
@settings(max_examples=8)
@given(
    options=extremes(
        Decoding, ["length_penalty", "seed", "no_repeat_ngram", "temperature", "top_p"]
    ),
    size=st.sampled_from(
        [{"beam_size": 1, "max_length": 1000}, {"beam_size": 10_000, "max_length": 1}]
    ),
)
def test_a_search_at_the_ends_of_the_ranges_gives_a_caption(captioner, options, size):
    [caption] = captioner.caption(small_photo(), **options, **size)
    assert np.isfinite([caption.score, caption.confidence]).all()
