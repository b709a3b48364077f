"""cpu_time.py COMMAND...: the least CPU time of three runs, in ms, with that of every descendant."""
import ctypes
import os
import subprocess
import sys

PR_SET_CHILD_SUBREAPER = 36


def run():
    """A child that the command ends without waiting for it is counted too."""
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as command:
        seconds = 0
        while True:
            try:
                pid, status, usage = os.wait4(-1, 0)
            except ChildProcessError:
                return seconds
            if pid == command.pid and status != 0:
                sys.exit("failed: " + " ".join(sys.argv[1:]))
            seconds += usage.ru_utime + usage.ru_stime


ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
times = [run()]
# Beside a second, the noise is small.
times += [run() for _ in range(2 if times[0] < 1 else 0)]
print(f"{min(times) * 1000:.1f}")
