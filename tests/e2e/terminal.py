"""A program on a pseudo-terminal, and the screen that it draws."""

import contextlib
import os
import select
import signal
import subprocess
import termios

import pytest

from harness import ENV, TIMEOUT_S
from live import wait_until


class Terminal:
    def __init__(self, *words, lines=24, columns=100, env=None):
        pyte = pytest.importorskip("pyte")
        self.screen = pyte.Screen(columns, lines)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.master, (lines, columns))
        plain = {key: value for key, value in ENV.items() if key not in ("LINES", "COLUMNS")}
        self.process = subprocess.Popen(
            [str(word) for word in words], stdin=self.slave, stdout=self.slave, stderr=self.slave,
            env={**plain, "TERM": "linux", "LC_ALL": "C.UTF-8", **(env or {})})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def text(self):
        while select.select([self.master], [], [], 0)[0]:
            data = os.read(self.master, 65536)
            self.raw += data
            self.stream.feed(data)
        return "\n".join(self.screen.display)

    def await_text(self, *texts):
        with contextlib.suppress(AssertionError):
            wait_until(lambda: all(text in self.text() for text in texts), texts)
            return
        pytest.fail(f"the screen lacks one of {texts}:\n{self.text()}")

    def type(self, keys):
        os.write(self.master, keys.encode())

    def resize(self, lines, columns):
        self.screen.resize(lines, columns)
        self.screen.reset()
        termios.tcsetwinsize(self.master, (lines, columns))
        self.process.send_signal(signal.SIGWINCH)

    def finish(self):
        """The exit status, once the terminal is as it was."""
        wait_until(lambda: self.text() and self.process.poll() is not None, "it exited")
        self.text()
        assert termios.tcgetattr(self.slave)[3] & termios.ECHO
        return self.process.wait(TIMEOUT_S)
