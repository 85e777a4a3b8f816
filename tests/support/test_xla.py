import pytest
import tensorflow as tf

from show_attend_tell.support import xla


@pytest.mark.parametrize("welcome", [True, False])
def test_where_xla_is_not_welcome_nothing_at_all_is_compiled(welcome, monkeypatch):
    compiles = []
    monkeypatch.setattr(xla, "xla_is_welcome", lambda: welcome)
    monkeypatch.setattr(xla, "_compile_first", lambda: compiles.append(True))
    monkeypatch.setattr(tf, "function", lambda _, jit_compile, **__: compiles.append(jit_compile))
    xla.xla_function(tf.identity)
    assert compiles == ([True, True] if welcome else [False])
