import os
import signal

import pytest

import evograph as eg
from tests.search_cases import python, table

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal and signals")


@posix_only
def test_on_a_terminal_a_bar_shows_and_ctrl_c_gives_the_best_so_far():
    import pty
    import termios

    script = """
import fcntl, signal, termios
import evograph as eg
fcntl.ioctl(2, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGINT, signal.default_int_handler)
result = eg.learn_dag(eg.example(), time_limit=120)
print(result.interrupted, result.graph.n_edges)
"""
    keyboard, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    with python(script, stderr=terminal) as process:
        os.close(terminal)
        try:
            shown = b""
            while shown.count(b"best score") < 3:
                shown += os.read(keyboard, 1000)
            os.write(keyboard, b"\x03")
            assert process.communicate(timeout=60)[0] == "True 9\n"
        finally:
            process.kill()
            os.close(keyboard)
    assert b"%|" in shown
    assert process.returncode == 0


def test_without_a_terminal_a_bar_shows_only_on_request(capsys):
    eg.learn_dag(table())
    assert capsys.readouterr() == ("", "")
    eg.learn_dag(table(), progress=True)
    assert "%|" in capsys.readouterr().err


@pytest.fixture
def _usual_ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("_usual_ctrl_c")
@pytest.mark.parametrize(("presses", "generations"), [(1, 4), (2, 3)])
def test_a_first_ctrl_c_ends_tidily_and_a_second_at_once(presses, generations):
    def press(run):
        for _ in range(presses * (run.generation == 3)):
            signal.raise_signal(signal.SIGINT)

    result = eg.learn_dag(table(), callbacks=press)
    assert (result.stop_reason, result.generations) == ("interrupted", generations)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.usefixtures("_usual_ctrl_c")
def test_a_programs_own_handler_is_left_in_place():
    presses = []
    signal.signal(signal.SIGINT, lambda *_: presses.append(1))
    result = eg.learn_dag(table(), callbacks=lambda run: signal.raise_signal(signal.SIGINT))
    assert not result.interrupted
    assert len(presses) == result.generations + 1
