import numba

from lexiphylo.kernels.notice import announcing_compilation


def test_compiling_is_announced_once_and_running_not_at_all():
    first, second, heard = numba.njit(lambda: 1), numba.njit(lambda: 2), []
    for _ in range(2):
        with announcing_compilation(heard.append):
            assert first() + second() == 3
    assert len(heard) == 1
