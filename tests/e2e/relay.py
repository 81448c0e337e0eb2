"""A TCP relay on loopback that passes on only the first bytes that a client sends."""

import contextlib
import socket
import threading


def copy(source, sink, left):
    with contextlib.suppress(OSError):
        while left > 0 and (data := source.recv(min(left, 1 << 16))):
            sink.sendall(data)
            left -= len(data)


@contextlib.contextmanager
def stalling_relay(host, port, most_bytes):
    """Gives its address. It serves one connection."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection((host, port)) as server:
        def serve():
            with listener.accept()[0] as client:
                threading.Thread(target=copy, args=(client, server, most_bytes), daemon=True).start()
                copy(server, client, 1 << 40)

        threading.Thread(target=serve, daemon=True).start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            with contextlib.suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)
