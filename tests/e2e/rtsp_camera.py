"""Just enough of an RTSP camera: it asks for a password, then loops a clip as RTP over TCP."""

import base64
import contextlib
import re
import socket
import struct
import subprocess
import threading
import time

PAYLOAD_BYTES = 1400


def access_units(clip):
    stream = subprocess.check_output(["ffmpeg", "-v", "error", "-i", clip, *"-bf 0 -g 10 -x264-params aud=1 -f h264 -".split()])
    frames = []
    for unit in re.split(b"\0?\0\0\1", stream)[1:]:
        if unit[0] & 31 == 9:
            frames.append([])
        frames[-1].append(unit)
    return frames


def fragments(unit):
    if len(unit) <= PAYLOAD_BYTES:
        return [unit]
    starts = range(1, len(unit), PAYLOAD_BYTES)
    return [bytes([unit[0] & 0xE0 | 28, unit[0] & 31 | (at == 1) << 7 | (at == starts[-1]) << 6]) + unit[at:at + PAYLOAD_BYTES]
            for at in starts]


class Camera:
    def __init__(self, clip, credentials):
        self.frames = access_units(clip)
        self.password = base64.b64encode(credentials.encode()).decode()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def hang_up(self):
        self.connection.shutdown(socket.SHUT_RDWR)

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                self.connection = self.listener.accept()[0]
                with self.connection, contextlib.suppress(OSError):
                    self.converse()

    def converse(self):
        while request := self.connection.recv(4096).decode():
            status, body = "200 OK", ""
            if self.password not in request:
                status = '401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"'
            elif request.startswith("DESCRIBE"):
                body = "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\n"
            elif request.startswith("SETUP"):
                status += "\r\nSession: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1"
            number = re.search(r"CSeq: (\d+)", request)[1]
            self.connection.sendall(f"RTSP/1.0 {status}\r\nCSeq: {number}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            if request.startswith("PLAY"):
                self.play()

    def play(self):
        sequence = 0
        for index in range(10**6):
            payloads = [part for unit in self.frames[index % len(self.frames)] for part in fragments(unit)]
            for left, payload in zip(range(len(payloads) - 1, -1, -1), payloads):
                sequence += 1
                header = struct.pack(">BBHII", 0x80, 96 | (left == 0) << 7, sequence % 65536, 3000 * (index + 1), 1)
                self.connection.sendall(struct.pack(">cBH", b"$", 0, 12 + len(payload)) + header + payload)
            time.sleep(1 / 30)
