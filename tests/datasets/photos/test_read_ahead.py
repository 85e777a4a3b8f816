import threading

from show_attend_tell.datasets.photos.read_ahead import one_ahead


def test_the_next_result_is_worked_out_while_the_caller_has_this_one():
    begun = [threading.Event() for _ in range(4)]
    results = one_ahead(lambda i: begun[i].set() or i, range(4))
    assert next(results) == 0
    assert begun[1].wait(60)
    assert not begun[2].is_set()
    assert list(results) == [1, 2, 3]
