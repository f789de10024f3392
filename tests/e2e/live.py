"""Jobs that a test watches and steers while they run."""

import contextlib
import subprocess
import time
from pathlib import Path

from harness import ENV, PTSAMPLE, TIMEOUT_S, Recording, ptsample


def wait_until(condition, what):
    """Returns condition's first true result."""
    deadline = time.monotonic() + TIMEOUT_S / 4
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return result


class Running(Recording):
    """Records in the background. After finish() it is a recording like any other.

    prefix runs it on a cluster. The job's output goes to files, so that no pipe can fill.
    """

    def __init__(self, folder, *command, flags=(), prefix=(), program=(PTSAMPLE,), env=None,
                 **options):
        self.folder = Path(folder)
        self.streams = [Path(f"{folder}.{name}") for name in ("stdout", "stderr")]
        words = [*prefix, *program, "-o", folder, *flags, "--", *command]
        with self.streams[0].open("w") as out, self.streams[1].open("w") as err:
            self.process = subprocess.Popen(
                [str(word) for word in words], env={**ENV, **(env or {})},
                stdin=subprocess.DEVNULL, stdout=out, stderr=err, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(TIMEOUT_S / 8)
            self.process.kill()

    def output(self):
        return self.streams[0].read_text()

    def await_output(self, text, times=1):
        def has_come():
            ended = self.process.poll() is not None
            found = self.output().count(text) >= times
            assert found or not ended, self.streams[1].read_text()
            return found

        wait_until(has_come, f"the job printed {text!r}")

    def ctl(self, *words, status=0):
        result = ptsample("ctl", self.folder, *words)
        assert status in (None, result.returncode), result.stdout + result.stderr
        return result

    def finish(self, status=0):
        self.process.wait(TIMEOUT_S)
        self.result = subprocess.CompletedProcess(
            self.process.args, self.process.returncode,
            *(stream.read_text() for stream in self.streams))
        assert status in (None, self.result.returncode), self.result.stderr
        return self
