import io
import os
import re
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import grpc
import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MIEN_TEST_BUILD", ROOT / "build")).resolve()
BIN = BUILD / "bin"
DEFAULT_BUNDLE = ROOT / "models/default.mien"
ASTRONAUT = Path("/usr/lib/python3/dist-packages/imageio/resources/images/astronaut.png")
HOPPER = Path("/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg")
CAMERA_FILES = Path("/usr/share/forensics-samples/original-files")


def words(*parts):
    """Strings are split at spaces; paths and the items of lists are kept whole."""
    split = (p.split() if isinstance(p, str) else p if isinstance(p, list) else [p] for p in parts)
    return [str(word) for part in split for word in part]


def run(program, *parts, code=0, **options):
    done = subprocess.run([BIN / program, *words(*parts)], capture_output=True, text=True,
                          timeout=600, **options)
    assert done.returncode == code, done.stderr
    return done


def mien(*parts, **options):
    return run("mien", *parts, **options)


def train(*parts, **options):
    return run("mien-train", *parts, **options)


def start_mien(*parts, **options):
    return subprocess.Popen([BIN / "mien", *words(*parts)], stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE, text=True, **options)


def table(done):
    return pd.read_csv(io.StringIO(done.stdout))


def analyze(*parts, **options):
    return table(mien("analyze", *parts, **options))


def ffmpeg(*parts):
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *words(*parts)], check=True)


def probabilities(rows):
    return rows.filter(regex="_p$").to_numpy()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, log, *flags, port=0, env=None):
        self.log = log
        with open(log, "w") as stderr:
            self.process = subprocess.Popen(
                [BIN / "mien-server", *words(f"--listen 127.0.0.1:{port} --metrics-listen 127.0.0.1:0", *flags)],
                stderr=stderr, env={**os.environ, **(env or {})})
        wait_for(lambda: "listening on" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        self.port = int(re.search(r"listening on [\d.]+:(\d+)", log.read_text())[1])
        self.http_port = int(re.search(r"on port (\d+)", log.read_text())[1])
        self.address = f"127.0.0.1:{self.port}"
        self.flag = f"--server {self.address}"

    def stub(self, credentials=None):
        from mien.v1.analysis_pb2_grpc import AnalysisServiceStub

        self.channel = (grpc.secure_channel(self.address, credentials) if credentials
                        else grpc.insecure_channel(self.address))
        return AnalysisServiceStub(self.channel)

    def get(self, path):
        return urllib.request.urlopen(f"http://127.0.0.1:{self.http_port}{path}").read().decode()

    def metric(self, name):
        found = re.search(rf"^{re.escape(name)} (\S+)$", self.get("/metrics"), re.M)
        return float(found[1]) if found else 0

    def await_frames(self, count):
        wait_for(lambda: self.metric("mien_frames_total") >= count)

    def kill(self):
        self.process.kill()
        self.process.wait()
