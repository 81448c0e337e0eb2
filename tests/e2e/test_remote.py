"""The command line against real servers, and what happens when they go away."""

import io
import os
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pandas as pd
import pytest
from rtsp_camera import Camera
from support import HOPPER, ROOT, ffmpeg, free_port, mien, start_mien, train, wait_for
from training_faces import write_manifest


@pytest.mark.parametrize("name,codec", [("a.mp4", "libx264"), ("a.mov", "libx265 -x265-params log-level=none"), ("a.webm", "libvpx"),
                                        ("a.mkv", "libvpx-vp9 -cpu-used 8"), ("a.avi", "mjpeg"), ("a.mpg", "mpeg2video")])
def test_remote_equals_embedded(serve, dyad, name, codec):
    ffmpeg("-i", dyad, "-b:v 1M -c:v", codec, name)
    flags = ["analyze", name, HOPPER, "--landmarks"]
    embedded = mien(flags).stdout
    assert embedded.count("\n") > 130 and mien(flags, serve().flag).stdout == embedded


def test_a_server_on_this_machine_is_not_reached_through_a_proxy(serve):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        env = {**os.environ, "grpc_proxy": f"http://127.0.0.1:{proxy.getsockname()[1]}", "no_proxy": "", "no_grpc_proxy": ""}
        mien("analyze", HOPPER, serve().flag, env=env)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_video_travels_compressed(serve, clip):
    server = serve()
    sent = []

    def copy(source, sink, sizes):
        while data := source.recv(65536):
            sizes.append(len(data))
            sink.sendall(data)

    def relay():
        with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", server.port)) as far:
            threading.Thread(target=copy, args=(far, near, []), daemon=True).start()
            copy(near, far, sent)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, daemon=True).start()
        mien("analyze", clip, f"--server 127.0.0.1:{listener.getsockname()[1]}")
    assert 0.9 < sum(sent) / clip.stat().st_size < 1.2


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_restart_mid_file_changes_nothing(serve, long_clip, stop):
    server = serve()
    client = start_mien("analyze", long_clip, server.flag)
    server.await_frames(200)
    server.process.send_signal(stop)
    server.process.wait()
    serve(port=server.port)
    output, messages = client.communicate()
    assert client.returncode == 0 and "trying again" in messages
    assert output == mien("analyze", long_clip).stdout


def test_another_model_starts_the_file_afresh(serve, long_clip):
    train("fit", write_manifest(12), "-o other.mien")
    server = serve()
    client = start_mien("analyze", long_clip, server.flag, "--aus 12")
    server.await_frames(1000)
    server.kill()
    serve("--models other.mien", port=server.port)
    output, messages = client.communicate()
    assert "afresh" in messages and output == mien("analyze", long_clip, "--aus 12 --model other.mien").stdout


def test_a_server_that_stays_away_is_an_error(serve, long_clip):
    server = serve()
    client = start_mien("analyze", long_clip, server.flag, "--retry-seconds 0.3 -o out.csv")
    server.await_frames(1)
    server.kill()
    client.communicate()
    assert client.returncode == 1 and not Path("out.csv").exists()


def test_a_batch_through_a_proxy_survives_both_replicas_restarting(serve, long_clip):
    first, second = serve(), serve()
    port = free_port()
    shipped = (ROOT / "docker/haproxy.cfg").read_text()
    for old, new in (("bind :50051", f"bind 127.0.0.1:{port}"), ("mien-1:50051", first.address), ("mien-2:50051", second.address),
                     (" check port 9464", " check"), ("option httpchk GET /readyz", ""), (" check-proto h1", ""), (" resolvers docker", ""),
                     ("127.0.0.11:53", f"127.0.0.1:{free_port()}")):
        assert old in shipped
        shipped = shipped.replace(old, new)
    Path("haproxy.cfg").write_text(shipped)
    Path("in").mkdir()
    for name in "ab":
        shutil.copy(long_clip, f"in/{name}.mp4")
    proxy = subprocess.Popen(["/usr/sbin/haproxy", "-f", "haproxy.cfg"])
    try:
        client = start_mien(f"analyze in --server 127.0.0.1:{port}")
        first.await_frames(100)
        second.await_frames(100)
        first.kill()
        second.process.terminate()
        assert second.process.wait() == 0
        serve(port=second.port)
        output, messages = client.communicate()
    finally:
        proxy.kill()
    assert client.returncode == 0, messages
    assert output == mien("analyze in").stdout


def test_one_channel_spreads_streams_and_moves_on_from_a_full_server(serve, clip):
    first, second = serve("--max-streams 4"), serve()
    for i in range(12):
        shutil.copy(clip, f"{i}.mp4")
    both = f"--server ipv4:{first.address},{second.address}"
    expected = mien("analyze . -j 2", both).stdout
    assert min(first.metric("mien_frames_total"), second.metric("mien_frames_total")) >= 270
    filler = start_mien("bench", clip, first.flag, "--streams 4 --fps 1 --seconds 600 --stagger 0")
    try:
        wait_for(lambda: first.metric("mien_streams") == 4)
        assert mien("analyze . -j 1", both).stdout == expected
        assert first.metric('mien_calls_total{status="UNAVAILABLE"}') > 0
    finally:
        filler.kill()


def rows_so_far():
    partial = Path("live.csv.partial")
    return partial.read_text().count("\n") if partial.exists() else 0


def test_rtsp_goes_on_after_the_camera_and_the_server_restart(serve, clip):
    server = serve()
    with Camera(clip, "admin:hunter2") as camera:
        address = f"rtsp://admin:hunter2@127.0.0.1:{camera.port}/door"
        client = start_mien("analyze", address, server.flag, "-o live.csv --events e.csv --summary s.csv --report r.html")
        wait_for(lambda: rows_so_far() > 10)
        camera.hang_up()
        wait_for(lambda: server.log.read_text().count("live") == 2)
        server.await_frames(server.metric("mien_frames_total") + 10)
        server.kill()
        serve(port=server.port).await_frames(10)
        client.send_signal(signal.SIGINT)
        _, messages = client.communicate()
    assert client.returncode == 0, messages
    rows = pd.read_csv("live.csv")
    assert rows.frame.is_unique and rows.frame.is_monotonic_increasing and rows.timestamp.is_monotonic_increasing
    assert list(rows.face_id.unique()) == [0, 1, 2]
    refused = mien("analyze", address, code=1).stderr
    assert not any("hunter2" in text for text in [messages, refused, *(path.read_text() for path in Path().iterdir())])


def test_a_live_pipe_drops_and_counts_what_it_cannot_keep_up_with(long_clip):
    fast = ["ffmpeg", "-v", "error", "-itsscale", "0.001", "-i", long_clip, "-c", "copy", "-f", "nut", "-"]
    with subprocess.Popen(fast, stdout=subprocess.PIPE) as source:
        done = mien("analyze - --live --format jsonl", stdin=source.stdout)
    frames = pd.read_json(io.StringIO(done.stdout), lines=True)
    assert list(frames.frame) == list(range(1, 5401))
    assert f", {int(frames.dropped.sum())} dropped" in done.stderr and frames.dropped.isna().any()
