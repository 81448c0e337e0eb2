"""What a server on one core does under mixed use, overload and hostile input. It needs a second core for the clients.

Usage: server_load.py CLIP [mixed] [overload] [sizes] [memory]. CLIP is a video of one face.
"""

import csv
import importlib
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import grpc
from measuring import BIN, Command, analyze, ffmpeg, pinned, print_header, print_row

SECONDS = 8


@dataclass
class Server:
    pid: int
    address: str
    metrics: str

    def metric(self, name: str) -> float:
        page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.metrics).read().decode()
        return float(re.findall(rf"^{re.escape(name)} (\S+)$", page, re.M)[0])

    def mebibytes(self, field: str) -> int:
        return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) // 1024


@contextmanager
def running(command: Command, log: Path) -> Iterator[int]:
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            yield process.pid
        finally:
            process.kill()


@contextmanager
def serving(folder: Path, *flags: str | Path, pin: bool = True) -> Iterator[Server]:
    log = folder / "server.log"
    command: Command = [BIN / "mien-server", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0", *flags]
    with running(pinned(command) if pin else command, log) as pid:
        while not (found := re.search(r"on port (\d+).*listening on (\S+)\n", log.read_text(), re.S)):
            assert Path(f"/proc/{pid}/fd/0").exists(), log.read_text()
            time.sleep(0.01)
        yield Server(pid, found[2], f"http://127.0.0.1:{found[1]}/metrics")


def make_camera(clip: Path, folder: Path, size: str = "640:480") -> Path:
    camera = folder / f"{size.replace(':', 'x')}.mp4"
    if not camera.exists():
        ffmpeg(
            "-i", clip, "-t", "4", "-an", "-vf", f"scale={size}", "-preset", "veryfast", "-bf", "0", "-g", "60", camera
        )
    return camera


def cameras(server: Server, camera: Path, count: int, flags: str, seconds: int = SECONDS) -> dict[str, str]:
    command: Command = [
        BIN / "mien",
        "bench",
        camera,
        "--server",
        server.address,
        "--streams",
        str(count),
        "--seconds",
        str(seconds),
        *flags.split(),
    ]
    return next(csv.DictReader(subprocess.run(pinned(command, 0), capture_output=True, text=True).stdout.splitlines()))


def mixed(clip: Path, folder: Path) -> None:
    camera, upload, photos = make_camera(clip, folder), folder / "upload.mp4", folder / "photos"
    ffmpeg("-stream_loop", "300", "-i", camera, "-c", "copy", upload)
    photos.mkdir()
    ffmpeg(
        "-i",
        camera,
        "-vf",
        "scale=2000:1334,tile=3x3,crop=6000:4000,noise=alls=6",
        "-frames",
        "1",
        "-q:v",
        "2",
        photos / "0.jpg",
    )
    for i in range(1, 1000):
        (photos / f"{i}.jpg").hardlink_to(photos / "0.jpg")
    print_header("10 cameras", "Dropped", "p50, ms", "p99, ms", "Photos a second", "The file's frames a second")
    with serving(folder) as server:
        row = cameras(server, camera, 10, "--stagger 0.1")
        print_row("alone", row["dropped"], row["p50_ms"], row["p99_ms"], "", "")
        with (
            running(pinned(analyze(photos, "-j", "2", "--server", server.address), 0), folder / "photos.log"),
            running(pinned(analyze(upload, "--server", server.address), 0), folder / "upload.log"),
        ):
            time.sleep(1)
            names = "mien_frames_total", 'mien_calls_total{status="OK"}'
            start, before = time.monotonic(), [server.metric(name) for name in names]
            row = cameras(server, camera, 10, "--stagger 0.1")
            frames, calls = (server.metric(name) - count for name, count in zip(names, before, strict=True))
            seconds, photo_count = time.monotonic() - start, calls - 10
        print_row(
            "beside 24-megapixel photos and a file",
            row["dropped"],
            row["p50_ms"],
            row["p99_ms"],
            photo_count / seconds,
            (frames - photo_count - int(row["frames"])) / seconds,
        )


def offer(folder: Path, name: str, camera: Path, flags: str, staggers: list[float], seconds: int) -> None:
    """Twice the cameras that one core could carry with nothing to spare, going by what a few need."""
    with serving(folder) as server, ThreadPoolExecutor() as pool:
        few = pool.submit(cameras, server, camera, 4, f"{flags} --stagger 0", 3)
        time.sleep(2.5)
        offered = round(2 * 4 / server.metric("mien_live_load"))
        few.result()
    for stagger in staggers:
        with serving(folder) as server:
            row = cameras(server, camera, offered, f"{flags} --stagger {stagger / offered}", seconds)
            taken = offered - int(row["refused"]) - int(row["failed"])
            print_row(
                name,
                f"{offered} within {stagger:g} s",
                row["refused"],
                row["failed"],
                taken,
                f"{100 * int(row['dropped']) / (int(row['frames']) + int(row['dropped'])):.2f}%",
                row["p99_ms"],
                server.mebibytes("VmHWM"),
            )


def print_offer_header() -> None:
    print_header("Cameras", "Offered", "Refused", "Ended later", "Carried", "Dropped", "p99, ms", "Peak MiB")


def overload(clip: Path, folder: Path) -> None:
    print_offer_header()
    offer(folder, "640x480 H.264, 30 fps", make_camera(clip, folder), "", [0, 8], SECONDS)


def sizes(clip: Path, folder: Path) -> None:
    print_offer_header()
    for name, size, flags in (
        ("640x480 H.264, 5 fps", "640:480", "--fps 5"),
        ("640x480 JPEG, 30 fps", "640:480", "--send jpeg"),
        ("720p H.264, 30 fps", "1280:720", ""),
        ("1080p H.264, 30 fps", "1920:1080", ""),
    ):
        offer(folder, name, make_camera(clip, folder, size), flags, [8], 4)


def memory(clip: Path, folder: Path) -> None:
    subprocess.run(
        [
            sys.executable,
            "-m",
            "grpc_tools.protoc",
            f"-I{Path(__file__).parents[2]}/proto/mien/v1",
            f"--python_out={folder}",
            "analysis.proto",
        ],
        check=True,
    )
    sys.path.append(str(folder))
    pb = importlib.import_module("analysis_pb2")
    (folder / "tokens").write_text("small\nlarge\n")
    (folder / "large").write_text("large\n")
    ffmpeg("-i", clip, "-frames", "1", folder / "face.jpg")
    ffmpeg("-f", "lavfi", "-i", "color=gray:8000x7000", "-frames", "1", "-pix_fmt", "rgba64be", folder / "deep.png")
    videos = [folder / f"deep{i}.mp4" for i in range(3)]
    for video, size in zip(videos, ("3840x2160", "3200x1800", "1920x1080"), strict=True):
        ffmpeg(
            "-f",
            "lavfi",
            "-i",
            f"color=gray:{size}",
            "-frames",
            "18",
            "-preset",
            "ultrafast",
            "-refs",
            "16",
            "-pix_fmt",
            "yuv444p10le",
            video,
        )

    def message(**fields: Any) -> bytes:
        return bytes(pb.AnalyzeImageRequest(picture=pb.Picture(**fields)).SerializeToString())

    largest = message(
        raw=pb.RawPixels(format=pb.PIXEL_FORMAT_BGR, width=8000, height=5500, data=bytes(8000 * 5500 * 3))
    )
    small, deep = (message(encoded=(folder / name).read_bytes()) for name in ("face.jpg", "deep.png"))
    oversized = bytes(1 << 30)

    def send(
        server: Server, data: bytes, token: str, calls: int = 1, method: str = "/mien.v1.AnalysisService/AnalyzeImage"
    ) -> list[str]:
        with grpc.insecure_channel(
            server.address, [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_retries", 0)]
        ) as channel:
            start = channel.unary_unary(method).future
            return [
                call.code().name
                for call in [start(data, 60, [("authorization", f"Bearer {token}")]) for _ in range(calls)]
            ]

    def upload(server: Server, video: Path) -> None:
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                analyze(video, "--server", server.address, "--token-file", folder / "large"),
                capture_output=True,
                timeout=SECONDS,
            )

    kinds: dict[str, list[Callable[[Server], object]]] = {
        "The largest messages, on 8 connections": [lambda server: send(server, largest, "large")] * 8,
        "8 of them on one connection": [lambda server: send(server, largest, "large", 8)],
        "Messages of 1 GiB": [lambda server: send(server, oversized, "large")],
        "The largest messages, without a token": [
            lambda server: send(server, largest, "none", 2),
            lambda server: send(server, largest, "none", 2, "/grpc.health.v1.Health/Check"),
        ]
        * 2,
        "16-bit PNGs of 56 megapixels": [lambda server: send(server, deep, "large")] * 2,
        "Videos with 16 reference frames, 4:4:4, up to 4K": [partial(upload, video=video) for video in videos],
    }
    kinds["All at once"] = [client for clients in kinds.values() for client in clients]
    print_header("With --max-memory 1GiB", "Peak MiB", "MiB 3 s later", "Another client's photos")
    for name, clients in kinds.items():
        with (
            serving(
                folder, "--max-memory", "1GiB", "--workers", "2", "--token-file", folder / "tokens", pin=False
            ) as server,
            ThreadPoolExecutor(len(clients)) as pool,
        ):
            end = time.monotonic() + (2 * SECONDS if name == "All at once" else 3)
            repeats = [pool.submit(repeat, partial(client, server), end) for client in clients]
            answers: Counter[str] = Counter()
            while not all(each.done() for each in repeats):
                answers.update(send(server, small, "small"))
                time.sleep(0.1)
            for each in repeats:
                each.result()
            time.sleep(3)
            print_row(
                name,
                server.mebibytes("VmHWM"),
                server.mebibytes("VmRSS"),
                ", ".join(f"{count} {code}" for code, count in answers.items()),
            )


def repeat(action: Callable[[], object], end: float) -> None:
    while time.monotonic() < end:
        action()
        time.sleep(0.1)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (mixed, overload, sizes, memory)}
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[2:] or parts:
            parts[chosen](Path(sys.argv[1]), Path(scratch))
