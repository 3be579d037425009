"""Stopping and watching processes, on any platform."""

import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.support import WINDOWS, WINE, descendants, eventually

INTERRUPTIBLE = (
    {"creationflags": subprocess.CREATE_NO_WINDOW}
    if WINDOWS
    else {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
)
"""Options of `Popen`: a console of its own, or Ctrl-C even if the test runner ignores it."""
PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
assert kernel.SetConsoleCtrlHandler(None, True) and kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def not_under_wine(reason):
    return pytest.mark.skipif(WINE, reason=reason)


def press_ctrl_c(process):
    if WINDOWS:
        subprocess.run([sys._base_executable, "-c", PRESS_CTRL_C, str(process.pid)], check=True)
    else:
        process.send_signal(signal.SIGINT)


def ask_to_stop(process):
    """SIGTERM, which Windows lacks."""
    press_ctrl_c(process) if WINDOWS else process.terminate()


def kill(process):
    """Without warning. On Windows that means the Python behind the command's launchers too."""
    family = []
    with suppress(psutil.NoSuchProcess):
        family = descendants(process) if WINDOWS else []
    process.kill()
    process.wait()
    eventually(lambda: not any(child.is_running() for child in family), 30)


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
