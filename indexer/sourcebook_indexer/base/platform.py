"""What differs between Linux, macOS and Windows. Every command imports this, so each function does its own
importing.
"""

from __future__ import annotations

import errno
import io
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from collections.abc import Callable, Mapping, Sequence
    from pathlib import Path
    from socket import socket
    from typing import IO, Any, TypeVar

    from anyio.abc import Process

    Outcome = TypeVar("Outcome")

IS_WINDOWS = sys.platform == "win32"
OPEN_FILES = 8192
SHARING_SECONDS = 5
LOOK_SECONDS = 0.01
BATCH_COMMAND_VARIABLE = "SOURCEBOOK_BATCH_COMMAND"


# The process and its standard streams


def prepare_process() -> None:
    """For a command: standard streams that are open and write UTF-8 with plain line feeds."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # It was closed. The next file or socket opened would get its number, and what is written to it.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if sys.platform == "win32":
        # Otherwise a `git.exe` in the folder that is being indexed would be the one to run.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    else:
        import resource

        # Each large file of an open bundle holds a descriptor, and macOS starts with room for 256.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < OPEN_FILES:
            wanted = OPEN_FILES if hard < 0 else min(hard, OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def stdout_is_terminal() -> bool:
    """Whether it is one that takes colours. A Windows console has to be told to."""
    if not sys.stdout.isatty():
        return False
    if sys.platform == "win32":
        import pywintypes
        import win32console

        escape_sequences = 4
        try:
            console = win32console.GetStdHandle(win32console.STD_OUTPUT_HANDLE)
            console.SetConsoleMode(console.GetConsoleMode() | escape_sequences)
        except pywintypes.error:
            return False  # NUL, which passes for a terminal
    return True


def is_closed_pipe(error: BaseException) -> bool:
    """Whether a write failed because the reader has left."""
    if IS_WINDOWS and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None and getattr(error, "winerror", None) is None
    return isinstance(error, BrokenPipeError)


def take_standard_streams() -> tuple[int, int]:
    """Input and output, for the caller alone. From now on others read nothing, and print to standard error.

    On Windows a waiting read holds up all else that touches the pipe, as new processes and libraries do.
    """
    taken = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    if sys.platform == "win32":
        import msvcrt

        import win32api

        win32api.SetStdHandle(win32api.STD_INPUT_HANDLE, msvcrt.get_osfhandle(0))
        win32api.SetStdHandle(win32api.STD_OUTPUT_HANDLE, msvcrt.get_osfhandle(1))
    return taken


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_fork_workers() -> bool:
    """macOS's own libraries break in a forked process, as does any lock that another thread held."""
    import threading

    return sys.platform == "linux" and threading.active_count() == 1


def lower_priority(niceness: int) -> None:
    if sys.platform == "win32":
        import win32process

        win32process.SetPriorityClass(
            win32process.GetCurrentProcess(), win32process.BELOW_NORMAL_PRIORITY_CLASS
        )
    else:
        os.nice(niceness)


# Files


def open_plain_file(path: str, flags: int) -> int:
    """An opener that follows no link and waits on no pipe."""
    if sys.platform == "win32":
        if os.path.islink(path):
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
        return os.open(path, flags)
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def is_link(file: os.DirEntry[str] | Path) -> bool:
    """A symbolic link, or a junction, which is how pnpm links folders on Windows."""
    if sys.platform == "win32":
        import stat

        import pywintypes
        import win32file

        # The folder's record of it, which a listing already has.
        try:
            if isinstance(file, os.DirEntry):
                status = file.stat(follow_symlinks=False)
                attributes, tag = status.st_file_attributes, status.st_reparse_tag
            else:
                ((attributes, *_, tag, _, _, _),) = win32file.FindFilesW(long_path(file))
        except (OSError, ValueError, pywintypes.error):
            return False
        # OneDrive's files are reparse points too, with other tags. Wine gives a link none.
        links = stat.IO_REPARSE_TAG_SYMLINK, stat.IO_REPARSE_TAG_MOUNT_POINT, 0
        return bool(attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT) and tag & 0xFFFFFFFF in links
    return file.is_symlink() if isinstance(file, os.DirEntry) else os.path.islink(file)


def long_path(path: str | Path) -> str:
    """Spelt so that Windows takes what lies below it at any length, and with names such as `aux.c`."""
    if not IS_WINDOWS or (whole := os.path.abspath(path)).startswith("\\\\?\\"):
        return str(path)
    return f"\\\\?\\UNC{whole[1:]}" if whole.startswith("\\\\") else f"\\\\?\\{whole}"


def path_of_url(file_url: str) -> str:
    from urllib.parse import unquote, urlsplit

    url = urlsplit(file_url)
    path = url.path if url.netloc in ("", "localhost") else f"//{url.netloc}{url.path}"
    if not IS_WINDOWS:
        return unquote(path)  # as `url2pathname` does here, without its 25 ms of imports
    from urllib.request import url2pathname

    return url2pathname(path)


def flush_to_disk(path: Path) -> None:
    """Windows flushes only what is open for writing, so no folder; NTFS logs changes to those in order."""
    if IS_WINDOWS and path.is_dir():
        return
    # In text mode Windows would cut a final Ctrl-Z off the file.
    flags = os.O_RDWR | getattr(os, "O_BINARY", 0) if IS_WINDOWS else os.O_RDONLY
    descriptor = when_not_in_use(lambda: os.open(path, flags))
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def when_not_in_use(act: Callable[[], Outcome]) -> Outcome:
    """Windows refuses to replace or delete a file that is open, and to open one that is being replaced.

    A reader or a virus scanner soon lets go.
    """
    deadline = time.monotonic() + SHARING_SECONDS * IS_WINDOWS
    while True:
        try:
            return act()
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(LOOK_SECONDS)


# Signals and servers


def stop_on_hangup() -> None:
    """A terminal that closes, or Ctrl-Break on Windows, then counts as SIGTERM."""
    import signal

    hangup = getattr(signal, "SIGBREAK" if IS_WINDOWS else "SIGHUP")
    if signal.getsignal(hangup) is signal.SIG_DFL:
        signal.signal(hangup, lambda *_: signal.raise_signal(signal.SIGTERM))


def call_on_sigterm(loop: AbstractEventLoop, callback: Callable[[], None]) -> None:
    import signal

    if IS_WINDOWS:
        signal.signal(signal.SIGTERM, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(callback))
    else:
        loop.add_signal_handler(signal.SIGTERM, callback)


def send_sigterm_to_self() -> None:
    """From any thread. On Windows `os.kill` would end the process at once, whatever the signal."""
    import signal

    if IS_WINDOWS:
        signal.raise_signal(signal.SIGTERM)
    else:
        os.kill(os.getpid(), signal.SIGTERM)


def leave_ctrl_c_to_parent() -> None:
    if sys.platform == "win32":
        import win32api

        win32api.SetConsoleCtrlHandler(None, True)
    else:
        os.setpgid(0, 0)


def new_server_loop() -> AbstractEventLoop:
    if sys.platform == "win32":
        import asyncio
        import threading
        from concurrent.futures import Future
        from contextlib import suppress

        def wait_for_caller(listener: socket, accepted: Future[Any]) -> None:
            # Once the server has stopped, nobody takes the outcome.
            with suppress(Exception):
                while not accepted.done():
                    try:
                        listener.setblocking(True)
                        accepted.set_result(listener.accept())
                    except (BlockingIOError, ConnectionError):
                        pass
                    except OSError as error:
                        accepted.set_exception(error)

        class Proactor(asyncio.IocpProactor):
            """Its own `accept` cannot share a socket, and gives up for good if a caller hangs up."""

            def accept(self, listener: socket) -> asyncio.Future[Any]:
                accepted: Future[Any] = Future()
                threading.Thread(target=wait_for_caller, args=(listener, accepted), daemon=True).start()
                return asyncio.wrap_future(accepted, loop=loop)

        loop = asyncio.ProactorEventLoop(Proactor())
        return loop
    import uvloop

    return uvloop.new_event_loop()


def tick(handler: Callable[..., None], seconds: float) -> Callable[[], None]:
    """Has the main thread run `handler` this often, even in a regular expression. Returns what stops it."""
    import signal

    if sys.platform == "win32":
        from ctypes import WinDLL, WinError, byref, c_void_p, pythonapi

        # A thread of Python's would wait for the interpreter's lock. The system's timer does not.
        kernel, timer, period = WinDLL("kernel32"), c_void_p(), round(seconds * 1000)
        signal.signal(signal.SIGTERM, handler)
        interrupt = pythonapi.PyErr_SetInterruptEx, c_void_p(signal.SIGTERM)
        if not kernel.CreateTimerQueueTimer(byref(timer), None, *interrupt, period, period, 0):
            raise WinError()
        return lambda: kernel.DeleteTimerQueueTimer(None, timer, c_void_p(-1))
    signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
    return lambda: signal.setitimer(signal.ITIMER_VIRTUAL, 0) and None


# Other programs


def launch_command(
    command: Sequence[str], env: Mapping[str, str], cwd: str | Path | None = None
) -> tuple[list[str], dict[str, str]]:
    """What to give `subprocess`, so that a name such as `npx` is found and its arguments stay text.

    On Windows that is a batch file, which cmd.exe runs. It would act on a `&` or `%` in its command line, but
    it expands a variable only once, and leaves alone what is in quotes.
    """
    if not IS_WINDOWS:
        return list(command), dict(env)
    import re

    name, *arguments = command
    env = {key.upper(): value for key, value in env.items()}
    folders = (
        [os.path.abspath(cwd or "")]
        if os.path.dirname(name)
        else filter(None, env.get("PATH", "").split(os.pathsep))
    )
    extensions = ".com", ".exe", ".bat", ".cmd"
    names = [name] if name.lower().endswith(extensions) else [name + extension for extension in extensions]
    places = (os.path.join(folder.strip('"'), each) for folder in folders for each in names)
    program = os.path.normpath(next(filter(os.path.isfile, places), name))
    if not program.lower().endswith((".bat", ".cmd")):
        return [program, *arguments], env
    if any("\n" in argument or "\r" in argument for argument in arguments):
        raise OSError(errno.EINVAL, "a batch file cannot take a line break in an argument")
    # Backslashes count as escapes only before a quote.
    words = (re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') for word in (program, *arguments))
    env[BATCH_COMMAND_VARIABLE] = " ".join(f'"{word}"' for word in words)
    shell = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
    return [shell, "/d", "/v:off", "/c", f"%{BATCH_COMMAND_VARIABLE}%"], env


async def start_process_tree(
    command: Sequence[str], env: Mapping[str, str], cwd: str | Path | None, stderr: IO[Any]
) -> Process:
    """A process that `end_process_tree` can end with all that it starts: a session, or a job on Windows."""
    command, env = launch_command(command, env, cwd)
    if sys.platform == "win32":
        from mcp.os.win32.utilities import create_windows_process

        return await create_windows_process(command[0], command[1:], env, stderr, cwd)  # type: ignore[arg-type,return-value]
    import anyio

    return await anyio.open_process(command, stderr=stderr, env=env, cwd=cwd, start_new_session=True)


async def end_process_tree(process: Process, grace_seconds: float) -> None:
    """Windows has no way to ask, so it gives no grace."""
    if sys.platform == "win32":
        from mcp.os.win32.utilities import terminate_windows_process_tree

        await terminate_windows_process_tree(process)
    else:
        import signal
        from contextlib import suppress

        import anyio

        try:
            with anyio.move_on_after(grace_seconds), suppress(OSError):
                os.killpg(process.pid, signal.SIGTERM)
                while True:
                    await anyio.sleep(LOOK_SECONDS)
                    os.killpg(process.pid, 0)
        finally:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)


# A child within bounds. Elsewhere the kernel holds it to them; on Windows its parent does.

OUT_OF_TIME, OUT_OF_MEMORY, STACK_OVERFLOW = 100, 101, 0xC00000FD
"""Exit statuses. Where the kernel ends a child, the status is a signal's instead."""
_CLOCK = "=Qd"
"""The working thread, and the processor time at which it is to be stopped."""


class BoundedChild:
    """A Python process that answers requests on its standard input, each after `start_clock`."""

    def __init__(self, arguments: Sequence[str], max_bytes: int, env: Mapping[str, str] | None) -> None:
        import subprocess

        self._max_bytes = max_bytes
        python, pipe = sys.executable, subprocess.PIPE
        if sys.platform == "win32":
            import win32job

            # A virtual environment's python.exe only starts this one, and the wrong one would be watched.
            env = {**(os.environ if env is None else env), "SYSTEMROOT": os.environ["SYSTEMROOT"]}
            python, env["__PYVENV_LAUNCHER__"] = sys._base_executable, python  # type: ignore[attr-defined]
            no_ctrl_c = subprocess.CREATE_NEW_PROCESS_GROUP
            self.process = subprocess.Popen(
                [python, *arguments], stdin=pipe, stdout=pipe, env=env, creationflags=no_ctrl_c
            )
            # Unwatched it would have no bounds, so it ends when the parent's handle closes.
            self._job = win32job.CreateJobObject(None, "")
            limits = win32job.QueryInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation)
            limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation, limits)
            win32job.AssignProcessToJobObject(self._job, self.process._handle)  # type: ignore[attr-defined]
        else:
            self.process = subprocess.Popen(
                [python, *arguments], stdin=pipe, stdout=pipe, env=env, start_new_session=True
            )

    def watch(self, is_cancelled: Callable[[], bool]) -> None:
        """Comes between a request and the reading of its reply. Only on Windows is there anything to do."""
        if sys.platform == "win32":
            import msvcrt
            import struct

            import pywintypes
            import win32api
            import win32con
            import win32pipe
            import win32process

            assert self.process.stdout
            pipe, handle = self.process.stdout.fileno(), self.process._handle  # type: ignore[attr-defined]
            pause = LOOK_SECONDS / 20
            try:
                thread_id, deadline = struct.unpack(_CLOCK, os.read(pipe, struct.calcsize(_CLOCK)))
                thread = win32api.OpenThread(win32con.THREAD_QUERY_INFORMATION, False, thread_id)
                while not win32pipe.PeekNamedPipe(msvcrt.get_osfhandle(pipe), 0)[1]:
                    times = win32process.GetThreadTimes(thread)
                    if 0 < self._max_bytes < win32process.GetProcessMemoryInfo(handle)["PagefileUsage"]:
                        win32process.TerminateProcess(handle, OUT_OF_MEMORY)
                    elif (times["UserTime"] + times["KernelTime"]) / 1e7 > deadline or is_cancelled():
                        win32process.TerminateProcess(handle, OUT_OF_TIME)
                    time.sleep(pause)
                    pause = min(pause * 1.5, LOOK_SECONDS)
            except (struct.error, pywintypes.error):
                pass  # It has ended, which reading its reply will show.


def confine_child(max_bytes: int) -> None:
    """In a `BoundedChild`: limits its memory, though macOS ignores that, and has a crash end it quietly."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.SetErrorMode(msvcrt.SEM_FAILCRITICALERRORS | msvcrt.SEM_NOGPFAULTERRORBOX)
    else:
        import resource
        import signal
        from contextlib import suppress

        if max_bytes:
            # It is refused where the limit is lower already.
            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_DATA, (max_bytes, max_bytes))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def start_clock(replies: IO[bytes], seconds: float) -> None:
    """In a `BoundedChild`: it is ended, wherever it is, after this much more processor time."""
    if sys.platform == "win32":
        import struct
        from _thread import get_native_id

        replies.write(struct.pack(_CLOCK, get_native_id(), time.thread_time() + seconds))
        replies.flush()
    else:
        import signal

        signal.setitimer(signal.ITIMER_PROF, seconds)


def stop_clock() -> None:
    if sys.platform != "win32":
        import signal

        signal.setitimer(signal.ITIMER_PROF, 0)
