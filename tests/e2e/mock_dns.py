"""A name server on loopback that gives every name the same, changeable, IPv4 addresses."""

import socket
import struct
import threading


class NameServer:
    def __init__(self, *addresses):
        self.addresses = list(addresses)
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.port = self.socket.getsockname()[1]
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            query, asker = self.socket.recvfrom(512)
            question = query[12:query.index(b"\0", 12) + 5]
            addresses = self.addresses[:] if question[-4:-2] == b"\0\1" else []
            records = [struct.pack(">HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(one) for one in addresses]
            header = query[:2] + struct.pack(">5H", 0x8180, 1, len(records), 0, 0)
            self.socket.sendto(header + question + b"".join(records), asker)
