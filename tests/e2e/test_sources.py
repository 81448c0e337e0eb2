"""Cameras, addresses, damaged recordings, sequences with gaps, and pictures that hide something."""

import contextlib
import functools
import http.server
import os
import shutil
import signal
import ssl
import subprocess
import threading
import time
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from rtsp_camera import Camera
from support import ASTRONAUT, HOPPER, analyze, ffmpeg, free_port, mien, start_mien, table, wait_for

DIRECT = {**os.environ, "no_proxy": "127.0.0.1"}


def rows_so_far():
    partial = Path("live.csv.partial")
    return partial.read_text().count("\n") if partial.exists() else 0


def follow(address, *flags, until=lambda: rows_so_far() > 30):
    client = start_mien("analyze", address, *flags, "-o live.csv --force", env=DIRECT)
    wait_for(lambda: client.poll() is not None or until())
    client.send_signal(signal.SIGINT)
    _, messages = client.communicate()
    assert client.returncode == 0, messages
    return pd.read_csv("live.csv"), messages


def certificate(name, alternative=None, authority=None):
    command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name}"
    command += f" -keyout {name}.key -out {name}.pem"
    if alternative:
        command += f" -addext subjectAltName={alternative}"
    if authority:
        command += f" -CA {authority}.pem -CAkey {authority}.key"
    subprocess.run(command.split(), check=True, capture_output=True)
    return f"{name}.pem", f"{name}.key"


@pytest.mark.parametrize("quirk", ["udp only", "clock back", "clock on"])
def test_a_cameras_times_rise_evenly_and_its_sound_is_left(clip, quirk):
    with Camera(clip, quirk=quirk) as camera:
        rows, messages = follow(f"rtsp://127.0.0.1:{camera.port}/door")
    assert rows.success.any() and (rows.timestamp.diff().dropna() > 0).all() and rows.timestamp.max() < 200
    assert not any(request.startswith("SETUP") and "sound" in request for request in camera.requests)


def test_a_camera_that_offers_no_transport_says_so(clip):
    with Camera(clip, quirk="refuses") as camera:
        assert "TCP or UDP" in mien(f"analyze rtsp://127.0.0.1:{camera.port}/", code=1).stderr


def test_a_camera_whose_pictures_stop_is_opened_again(clip):
    with Camera(clip, quirk="falls silent") as camera:
        plays = lambda: sum(request.startswith("PLAY") for request in camera.requests)  # noqa: E731
        rows, messages = follow(f"rtsp://127.0.0.1:{camera.port}/", until=lambda: plays() > 1 and rows_so_far() > 21)
    assert "no picture has come" in messages and rows.timestamp.max() > 5 and rows.timestamp.is_monotonic_increasing


@pytest.mark.parametrize(
    "name,flags,trusted",
    [
        ("own", "", False),
        ("own", "--camera-ca own.pem", True),
        ("own", "--camera-ca ca.pem", False),
        ("own", "--camera-insecure", True),
        ("signed", "--camera-ca ca.pem", True),
        ("signed", "", False),
        ("misnamed", "--camera-ca ca.pem", False),
    ],
)
def test_the_password_goes_only_to_a_trusted_camera(clip, name, flags, trusted):
    certificate("ca")
    alternative = {"signed": "IP:127.0.0.1", "misnamed": "DNS:another.example"}.get(name)
    with Camera(clip, "admin:madeup", certificate=certificate(name, alternative, alternative and "ca")) as camera:
        address = f"rtsps://admin:madeup@127.0.0.1:{camera.port}/door"
        if trusted:
            assert follow(address, flags, until=lambda: rows_so_far() > 3)[0].success.any()
        else:
            assert "not trusted" in mien("analyze", address, flags, code=1).stderr and camera.requests == []


class Pages(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path != "/camera":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
        self.end_headers()
        jpeg = HOPPER.read_bytes()
        with contextlib.suppress(OSError):
            for _ in range(1000):
                self.wfile.write(
                    b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
                )
                time.sleep(0.2)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def web_server(keys=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Pages, directory=os.getcwd())) as server:
        server.requests = []
        if keys:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(*keys)
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http{'s' if keys else ''}://127.0.0.1:{server.server_port}", server.requests
        finally:
            server.shutdown()


def test_a_file_over_https_equals_the_file_once_its_server_is_trusted(clip):
    ffmpeg("-i", clip, "-c copy a.mkv")
    with web_server(certificate("site", "IP:127.0.0.1")) as (site, requests):
        assert "not trusted" in mien(f"analyze {site}/a.mkv", code=1, env=DIRECT).stderr and requests == []
        rows = analyze(f"{site}/a.mkv --camera-ca site.pem", env=DIRECT)
    assert rows.drop(columns="source").equals(analyze("a.mkv").drop(columns="source"))


def test_a_camera_over_http_is_timed_by_its_arrivals():
    Path("list.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nprivate.ts\n#EXT-X-ENDLIST\n")
    with web_server() as (site, requests):
        rows, _ = follow(f"{site}/camera", until=lambda: rows_so_far() > 15)
        assert "playlists" in mien(f"analyze {site}/list.m3u8", code=1, env=DIRECT).stderr
    assert rows.success.all() and "/private.ts" not in requests
    assert rows.timestamp.is_unique and rows.timestamp.is_monotonic_increasing


def test_rtmp(clip):
    port = free_port()
    address = f"rtmp://127.0.0.1:{port}/live/a"
    command = [
        "ffmpeg",
        *"-v quiet -nostdin -re -stream_loop 99 -i".split(),
        clip,
        *"-c copy -f flv -listen 1".split(),
        address,
    ]
    with subprocess.Popen(command) as source:
        try:
            wait_for(lambda: f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text())
            assert follow(address, until=lambda: rows_so_far() > 5)[0].success.any()
        finally:
            source.kill()


@pytest.mark.parametrize(
    "arguments,cause",
    [
        ("gopher://127.0.0.1/a", "but not gopher"),
        ("/dev/null", "not a camera"),
        ("/dev/null --camera-size big", "1280x720"),
    ],
)
def test_a_source_that_is_not_read_says_why(arguments, cause):
    done = start_mien("analyze", arguments)
    assert cause in done.communicate()[1] and done.returncode in (1, 2)


@pytest.mark.parametrize("way", ["file", "pipe", "server", "late start"])
def test_a_hole_fails_and_later_rows_keep_their_place(serve, clip, way):
    ffmpeg("-i", clip, "-c copy a.ts")
    data = bytearray(Path("a.ts").read_bytes())
    data[len(data) // 2 : len(data) // 2 + 4096] = bytes(4096)
    Path("a.ts").write_bytes(data)
    if way == "pipe":
        with subprocess.Popen(["cat", "a.ts"], stdout=subprocess.PIPE) as source:
            done = mien("analyze -", stdin=source.stdout, code=1)
    else:
        done = mien(
            "analyze a.ts", serve().flag if way == "server" else "--start 2.5" if way == "late start" else "", code=1
        )
    rows = table(done)
    assert "damaged" in done.stderr and len(rows) < 90 and rows.frame.iloc[-1] == 90
    later = rows[rows.timestamp >= 2]
    assert list(later.timestamp) == pytest.approx(list((later.frame - 1) / 30), abs=1e-4)


def test_a_hole_counts_when_it_is_before_the_end_that_was_asked_for(long_clip):
    ffmpeg("-i", long_clip, "-t 30 -c copy a.mkv")
    data = bytearray(Path("a.mkv").read_bytes())
    data[len(data) // 10 : len(data) // 10 + 4096] = bytes(4096)
    Path("a.mkv").write_bytes(data)
    assert len(analyze("a.mkv --end 1")) == 30
    assert "damaged" in mien("analyze a.mkv --end 5 --fps 1", code=1).stderr


def test_a_late_start_reaches_the_second_of_two_joined_recordings(clip):
    ffmpeg("-i", clip, "-c copy a.ts")
    Path("two.ts").write_bytes(2 * Path("a.ts").read_bytes())
    rows = analyze("two.ts --start 5.5")
    assert list(rows.frame) == list(range(166, 181)) and rows.timestamp[0] == pytest.approx(5.5)


@pytest.mark.parametrize(
    "numbers,frames,note",
    [
        ([8, 9, 10, 14, 15], [1, 2, 3, 7, 8], "3 numbered picture(s) are missing"),
        ([0, 5, 10, 15], [1, 2, 3, 4], None),
        ([0, 33, 67, 100, 200, 233], [1, 2, 3, 4, 7, 8], "2 numbered picture(s) are missing"),
        ([120058, 120059, 120100, 120101], [1, 2, 3, 4], "evenly spaced"),
    ],
)
def test_missing_pictures_leave_their_times_empty(numbers, frames, note):
    Path("in").mkdir()
    for number in numbers:
        Image.new("L", (32, 32)).save(f"in/cam2_{number}.png")
    done = mien("analyze in --sequence 10")
    assert list(table(done).frame) == frames
    assert list(table(done).timestamp) == pytest.approx([(frame - 1) / 10 for frame in frames])
    assert note in done.stderr if note else "numbers" not in done.stderr


@pytest.mark.parametrize(
    "name,mode,options",
    [
        ("a.png", "RGBA", {}),
        ("a.png", "LA", {}),
        ("a.tif", "RGBA", {}),
        ("a.webp", "RGBA", {"lossless": True, "exact": True}),
    ],
)
def test_no_face_comes_from_under_transparent_pixels(name, mode, options):
    picture = Image.new(mode, (1024, 512))
    picture.paste(Image.open(ASTRONAUT).convert(mode))
    hidden = Image.open(HOPPER).convert(mode)
    hidden.putalpha(0)
    picture.paste(hidden, (512, 0))
    picture.save(name, **options)
    picture.convert("RGB").save("opaque.png")
    assert len(analyze("opaque.png")) == 2 and list(analyze(name).box_x < 512) == [True]


def test_raw_video_that_leaves_its_fourth_channel_empty_is_opaque():
    ffmpeg("-i", ASTRONAUT, "-vf format=rgba,colorchannelmixer=aa=0 -pix_fmt bgra -c:v rawvideo a.avi")
    assert list(analyze("a.avi").success) == [1]


def test_a_webp_is_turned_whichever_way_its_exif_begins():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(ASTRONAUT).transpose(Image.ROTATE_90).save("bare.webp", exif=exif.tobytes()[6:], lossless=True)
    bare = Path("bare.webp").read_bytes()
    body = bare[8 : bare.rindex(b"EXIF")] + b"EXIF" + len(exif.tobytes()).to_bytes(4, "little") + exif.tobytes()
    Path("marked.webp").write_bytes(b"RIFF" + len(body).to_bytes(4, "little") + body)
    rows = analyze("bare.webp marked.webp")
    assert list(rows.success) == [1, 1] and rows.box_x[0] == rows.box_x[1]


def test_avif_is_a_picture_in_a_folder_too():
    Path("in").mkdir()
    ffmpeg("-i", ASTRONAUT, "-vf crop=256:256:100:0 -cpu-used 8 -still-picture 1 -pix_fmt yuv420p in/a.avif")
    shutil.copy(HOPPER, os.fsdecode(b"in/caf\xe9.jpg"))
    rows = analyze("in")
    assert list(rows.source) == ["in/a.avif", r"in/caf\xe9.jpg"] and list(rows.success) == [1, 1]
    assert rows.AU45_c.isna().all()
