import subprocess
import sys

import pytest
from support import ASTRONAUT, HOPPER, ROOT, Server, ffmpeg


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """The folder of Python modules made from the .proto alone."""
    folder = tmp_path_factory.mktemp("generated")
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT}/proto", f"--python_out={folder}",
         f"--grpc_python_out={folder}", "mien/v1/analysis.proto"], check=True)
    sys.path.insert(0, str(folder))
    return folder


@pytest.fixture(scope="session")
def pb(generated):
    from mien.v1 import analysis_pb2

    return analysis_pb2


@pytest.fixture
def serve(generated, tmp_path):
    servers = []

    def start(*flags, **options):
        servers.append(Server(tmp_path / f"server{len(servers)}.log", *flags, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Three seconds of one smiling face that drifts and tilts; H.264 with B-frames."""
    path = tmp_path_factory.mktemp("clips") / "clip.mp4"
    ffmpeg("-loop 1 -r 30 -i", ASTRONAUT, "-t 3 -vf",
           ["rotate=0.12*sin(2*t),crop=320:240:70+15*sin(3*t):20,noise=alls=4:allf=t"],
           "-pix_fmt yuv420p -crf 18 -g 30", path)
    return path


@pytest.fixture(scope="session")
def long_clip(clip):
    path = clip.with_name("long.mp4")
    ffmpeg("-stream_loop 59 -i", clip, "-c copy", path)
    return path


@pytest.fixture(scope="session")
def dyad(clip):
    """The smiling face on the left throughout, and an unsmiling one on the right from 1 s."""
    path = clip.with_name("dyad.mp4")
    ffmpeg("-i", clip, "-loop 1 -r 30 -i", HOPPER, "-t 3 -filter_complex",
           ["[1]scale=256:300,crop=256:240:0:0[b];[0]pad=576:240[a];[a][b]overlay=320:0:enable='gte(t,1)'"],
           "-pix_fmt yuv420p -crf 18", path)
    return path
