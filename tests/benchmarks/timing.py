"""Times a whole process, with its peak memory. For Linux."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

REGDESK = (sys.executable, "-m", "regdesk")


@dataclass(order=True)
class Timing:
    seconds: float
    processor_seconds: float
    megabytes: float

    def line(self, name, count):
        speed = f"{self.seconds:8.2f} s {self.processor_seconds:8.2f} CPU s {count / self.seconds:7,.0f} a second"
        return f"{count:>9,} {name:<22} {speed} {self.megabytes:6,.0f} MB"


def timed(*command):
    start = time.perf_counter()
    environment = os.environ | {"REGDESK_PASSPHRASE": "benchmark"}
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
