"""An HTTP proxy on loopback whose every tunnel leads to one loopback port."""

import base64
import selectors
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def serving(port: int, credentials: str) -> Iterator[int]:
    """Gives its own port. `credentials` are the `USER:PASSWORD` that it asks for."""
    proof = base64.b64encode(credentials.encode())

    class Tunnel(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            head = b"".join(iter(lambda: self.rfile.readline().strip(), b""))
            if not head.startswith(b"CONNECT ") or proof not in head:
                self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
                return
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)) as server:
                _relay(self.connection, server)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield proxy.server_address[1]
        finally:
            proxy.shutdown()


def _relay(one: socket.socket, other: socket.socket) -> None:
    with selectors.DefaultSelector() as selector:
        selector.register(one, selectors.EVENT_READ, (one, other))
        selector.register(other, selectors.EVENT_READ, (other, one))
        while True:
            for ready, _ in selector.select():
                source, destination = ready.data
                if not (data := source.recv(65536)):
                    return
                destination.sendall(data)
