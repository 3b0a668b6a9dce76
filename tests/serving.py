"""`nmtkit serve` as a process of its own, on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple


class Running(NamedTuple):
    process: subprocess.Popen
    address: str

    @property
    def port(self):
        return int(self.address.rpartition(":")[2])


@contextmanager
def running(cache, *flags, port=0, **environment):
    command = [sys.executable, "-m", "nmtkit", "serve", "--port", str(port), "--threads", "1", *flags]
    environment = os.environ | {"NMTKIT_CACHE": str(cache)} | environment
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield Running(process, next(line for line in process.stderr if "listening on" in line).split()[-1])
        finally:
            process.kill()
