"""What a frame costs the server over WebSocket, against gRPC. Usage: doors.py VIDEO

The same frames go through each door in turn, one at a time as a camera's do, to a server on one core.
The figure is the server's CPU time, all threads together: the median of the rounds.
"""

import json
import queue
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import av
import grpc
import websocket
from google.protobuf import json_format  # type: ignore[import]
from measuring import BIN, ffmpeg, pinned, print_header, print_row

FRAMES = 150
ROUNDS = 7
Step = Callable[[Any], None]


def requests_of(pb: Any, video: Path, landmarks: bool) -> list[Any]:
    config = pb.StreamConfig(options=pb.Options(landmarks=landmarks))
    with av.open(str(video)) as container:
        stream = container.streams.video[0]
        packets = [packet for packet in container.demux(stream) if packet.size]
        if stream.codec_context.name == "mjpeg":
            frames = [pb.AnalyzeRequest(picture=pb.Picture(encoded=bytes(packet))) for packet in packets]
        else:
            frames = [pb.AnalyzeRequest(packet=pb.Packet(data=bytes(p), pts=i)) for i, p in enumerate(packets)]
            config.video.codec = pb.CODEC_H264
            config.video.time_base.MergeFrom(pb.Ratio(numerator=1, denominator=30))
    return [pb.AnalyzeRequest(config=config), *frames]


def cpu_seconds(pid: int) -> float:
    # What clock_getcpuclockid gives on Linux.
    return time.clock_gettime(~pid << 3 | 2)


def cost(pid: int, requests: list[Any], step: Step) -> float:
    """Milliseconds a frame, after the first, which holds a search for faces."""
    for request in requests[:2]:
        step(request)
    start = cpu_seconds(pid)
    for request in requests[2:]:
        step(request)
    return 1000 * (cpu_seconds(pid) - start) / (len(requests) - 2)


def over_grpc(pid: int, stub: Any, requests: list[Any]) -> float:
    outbox: queue.Queue[Any] = queue.Queue()
    responses = stub.Analyze(iter(outbox.get, None))

    def step(request: Any) -> None:
        outbox.put(request)
        next(responses)

    milliseconds = cost(pid, requests, step)
    outbox.put(None)
    list(responses)
    return milliseconds


def over_socket(pid: int, url: str, requests: list[Any], as_text: bool) -> float:
    opened = websocket.create_connection(url, skip_utf8_validation=True)

    def step(request: Any) -> None:
        opened.send(json_format.MessageToJson(request)) if as_text else opened.send_binary(request.SerializeToString())
        assert "error" not in json.loads(opened.recv())

    milliseconds = cost(pid, requests, step)
    opened.close()
    return milliseconds


def compare(pid: int, log: str, source: Path, folder: Path) -> None:
    sys.path.insert(0, str(folder))
    from mien.v1 import analysis_pb2, analysis_pb2_grpc

    address, site = (re.findall(pattern, log)[0] for pattern in (r"listening on (\S+)", r"http://(\S+)"))
    stub = analysis_pb2_grpc.AnalysisServiceStub(grpc.insecure_channel(address))
    packets, jpegs = folder / "video.h264", folder / "video.avi"
    ffmpeg("-i", source, "-frames:v", str(FRAMES), "-profile:v", "baseline", "-b:v", "1.5M", packets)
    ffmpeg("-i", source, "-frames:v", str(FRAMES), "-an", "-c:v", "mjpeg", "-q:v", "3", jpegs)
    print_header("Frames", "gRPC, ms", "Binary messages", "JSON messages")
    for name, video, as_page in (("H.264", packets, False), ("H.264, with landmarks and CSV", packets, True),
                                 ("JPEG", jpegs, False)):
        requests = requests_of(analysis_pb2, video, as_page)
        url = f"ws://{site}/v1/analyze" + ("?csv=camera" if as_page else "")
        rounds = [[over_grpc(pid, stub, requests), *(over_socket(pid, url, requests, text) for text in (False, True))]
                  for _ in range(ROUNDS)]
        ratios = (statistics.median(costs[i] / costs[0] for costs in rounds) for i in (1, 2))
        print_row(name, statistics.median(costs[0] for costs in rounds), *(f"{ratio:.2f}x" for ratio in ratios))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", f"-I{BIN.parents[1]}/proto",
                        f"--python_out={folder}", f"--grpc_python_out={folder}", "mien/v1/analysis.proto"], check=True)
        command = pinned([BIN / "mien-server", "--listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0"])
        with open(folder / "log", "w") as stderr, subprocess.Popen(command, stderr=stderr) as server:
            try:
                while not re.search(r"listening on \S+\n", log := (folder / "log").read_text()):
                    assert server.poll() is None, log
                    time.sleep(0.01)
                compare(server.pid, log, Path(sys.argv[1]), folder)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
