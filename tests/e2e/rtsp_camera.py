"""Just enough of an RTSP camera: it asks for a password, then loops a clip as RTP."""

import base64
import contextlib
import re
import select
import socket
import ssl
import struct
import subprocess
import threading
import time

PAYLOAD_BYTES = 1400
DESCRIPTION = (
    "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\n"
    "a=control:video\r\nm=audio 0 RTP/AVP 0\r\na=control:sound\r\n"
)


def access_units(clip):
    flags = "-preset ultrafast -crf 20 -bf 0 -g 10 -x264-params aud=1 -f h264 -"
    stream = subprocess.check_output(["ffmpeg", "-v", "error", "-i", clip, *flags.split()])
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
    return [bytes([unit[0] & 0xE0 | 28, unit[0] & 31 | (at == 1) << 7 | (at == starts[-1]) << 6])
            + unit[at:at + PAYLOAD_BYTES] for at in starts]


class Camera:
    """`quirk` is "udp only", "refuses", or from frame 20 "falls silent", "clock back" or "clock on"."""

    def __init__(self, clip, credentials="", quirk=None, certificate=None):
        self.frames = access_units(clip)
        self.password = base64.b64encode(credentials.encode()).decode()
        self.quirk = quirk
        self.certificate = certificate
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.requests = []
        self.frames_sent = 0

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
                with contextlib.suppress(OSError):
                    if self.certificate:
                        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                        tls.load_cert_chain(*self.certificate)
                        self.connection = tls.wrap_socket(self.connection, server_side=True)
                    with self.connection:
                        self.converse()

    def converse(self):
        udp_port = None
        while request := self.connection.recv(4096).decode():
            self.requests.append(request)
            status, body = "200 OK", ""
            if self.password not in request:
                status = '401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"'
            elif request.startswith("DESCRIBE"):
                body = DESCRIPTION
            elif request.startswith("SETUP"):
                transport = re.search(r"Transport: (\S+)", request)[1]
                if self.quirk == "refuses" or (self.quirk == "udp only" and "TCP" in transport):
                    status = "461 Unsupported Transport"
                else:
                    status += f"\r\nSession: 1\r\nTransport: {transport}"
                    udp_port = "TCP" not in transport and int(re.search(r"client_port=(\d+)", transport)[1])
            number = re.search(r"CSeq: (\d+)", request)[1]
            head = f"RTSP/1.0 {status}\r\nCSeq: {number}\r\nContent-Length: {len(body)}\r\n\r\n"
            self.connection.sendall((head + body).encode())
            if request.startswith("PLAY"):
                with socket.socket(type=socket.SOCK_DGRAM) as udp:
                    udp.bind(("127.0.0.1", 0))
                    self.play(udp, udp_port)

    def play(self, udp, udp_port):
        sequence = 0
        for index in range(10**4):
            quirk = self.quirk if index >= 20 else None
            payloads = [part for unit in self.frames[index % len(self.frames)] for part in fragments(unit)]
            ticks = 90000 * (100 + {"clock back": -60, "clock on": 3600}.get(quirk, 0)) + 3000 * index
            for left, payload in zip(range(len(payloads) - 1, -1, -1), payloads, strict=True):
                sequence += 1
                packet = struct.pack(">BBHII", 0x80, 96 | (left == 0) << 7, sequence % 65536, ticks, 1) + payload
                if udp_port:
                    udp.sendto(packet, ("127.0.0.1", udp_port))
                else:  # A silent camera's connection stays busy with another track.
                    track = 2 if quirk == "falls silent" else 0
                    self.connection.sendall(struct.pack(">cBH", b"$", track, len(packet)) + packet)
            self.frames_sent += 1
            if udp_port and select.select([self.connection], [], [], 0)[0]:
                return
            time.sleep(1 / 30)
