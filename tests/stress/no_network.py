"""Traces a regdesk program through its daily work and teaching, and fails if it tries to reach any network.

    python tests/stress/no_network.py PATH/TO/regdesk

It runs on Linux, with strace and unshare, in a network namespace of its own, so nothing can really leave. The window is
traced on a virtual screen, which needs xvfb-run and xdotool. This script needs only the standard library.
"""

import argparse
import csv
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

RESOURCES = Path(__file__).resolve().parents[2] / "resources"
STRACE = ["strace", "--seccomp-bpf", "-f", "-qq", "-e", "signal=none", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
SETTINGS = {"REGDESK_PASSPHRASE": "a made-up passphrase", "LANG": "C.UTF-8"}
# Looking up a host's name counts too. It may go through a local resolver's socket.
OUTWARD = re.compile(r"AF_INET|AF_PACKET|AF_VSOCK|systemd/resolve|avahi")
CONTROL = "import socket; own = socket.create_server(('', 0)); socket.socket().connect_ex(own.getsockname())"
KEYS = ("ctrl+2", "ctrl+3", "ctrl+4", "ctrl+5", "ctrl+6", "F1")


def traced(command, folder, meanwhile=None):
    """Gives the calls of the command and all its children. No inherited variable can switch telemetry off for it."""
    log = folder / "calls.txt"
    inherited = {name: os.environ[name] for name in ("PATH", "DISPLAY", "XAUTHORITY") if name in os.environ}
    environment = {**inherited, **SETTINGS, "HOME": str(folder)}
    with subprocess.Popen(
        [*STRACE, "-o", log, *command], cwd=folder, env=environment, stdout=subprocess.DEVNULL
    ) as ran:
        try:
            if meanwhile:
                meanwhile()
            ran.wait(1800)
        finally:
            if ran.poll() is None:  # strace would only let go of the program.
                for child in Path(f"/proc/{ran.pid}/task/{ran.pid}/children").read_text().split():
                    os.kill(int(child), signal.SIGKILL)
    if ran.returncode:
        sys.exit(f"FAILED: {command[1]} exited with {ran.returncode}, so its trace proves nothing.")
    return log.read_text(errors="replace").splitlines()


def work_the_window(seconds):
    def focus(title):
        find = ["xdotool", "search", "--sync", "--onlyvisible", "--name", title, "windowfocus", "--sync"]
        subprocess.run(find, check=True, timeout=120)

    focus("regdesk.*registry")
    for key in KEYS:
        subprocess.run(["xdotool", "key", key, "sleep", "1"], check=True)
    focus("regdesk manual")
    time.sleep(seconds)  # Telemetry is sent on a timer.
    focus("regdesk.*registry")
    subprocess.run(["xdotool", "key", "ctrl+q"], check=True)


def write_labelled(path):
    written = "".join(file.read_text(encoding="utf-8") for file in sorted(RESOURCES.glob("written/dev/*.txt")))
    reports = re.findall(r"^@@ (BR|GI|GU|LU) .*\n((?:(?!@@).*\n)+)", written, re.MULTILINE)[:160]
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [(f"R{n}", f"P{n}", re.sub(r"\[\[|]]", "", text), code) for n, (code, text) in enumerate(reports)]
        csv.writer(file).writerows([("report_id", "patient_id", "text", "tumor_group"), *rows])


def trace_all(asked, folder):
    if not any(map(OUTWARD.search, traced([sys.executable, "-c", CONTROL], folder))):
        sys.exit("FAILED: the trace missed a connection that was made on purpose.")
    write_labelled(folder / "reports.csv")
    steps = [
        "self-test",
        "classify reports.csv -o results.xlsx",
        "import reports.csv -w registry",
        "export -w registry -o export.xlsx",
        "backup -w registry -o .",
        "window registry",
        *([] if asked.base else [f"train --reports reports.csv --effort 0.02 -o model --encoder {asked.encoder}"]),
    ]
    attempts = []
    for step in (step.split() for step in steps if not asked.only or step.split()[0] in asked.only):
        meanwhile = (lambda: work_the_window(asked.idle)) if step[0] == "window" else None
        calls = traced([asked.program, *step], folder, meanwhile)
        outward = list(filter(OUTWARD.search, calls))
        local = Counter(re.findall(r'sun_path=@?"([^"]*)"', "\n".join(calls)))
        print(f"{step[0]:10} {len(outward)} to a network, of {len(calls):,} calls. Local: {', '.join(local) or 'none'}")
        attempts += outward
    sys.exit("\n".join(["FAILED:", *attempts[:20]]) if attempts else 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda name: os.path.abspath(shutil.which(name) or name))  # noqa: PTH100
    parser.add_argument("--base", action="store_true", help="for an edition that cannot teach")
    parser.add_argument("--encoder", default="starter", help="the one to teach")
    parser.add_argument("--idle", type=float, default=60, help="seconds that the window stays open")
    parser.add_argument("--only", nargs="+", metavar="COMMAND", help="export, backup and window need import")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if not asked.inside:
        namespace = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
        os.execvp("unshare", [*namespace, "xvfb-run", "-a", sys.executable, *sys.argv, "--inside"])
    with tempfile.TemporaryDirectory(prefix="regdesk-trace-") as folder:
        trace_all(asked, Path(folder))


if __name__ == "__main__":
    main()
