"""A loopback HTTP server for a folder."""

import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Site:
    url: str = ""
    requests: list[str] = field(default_factory=list)
    hang_up_early: bool = False
    seconds_per_block: float = 0


@contextmanager
def serve(folder):
    site = Site()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path.lstrip("/"))
            super().do_GET()

        def copyfile(self, source, output):
            if site.hang_up_early:
                output.write(source.read(10))
                return
            with suppress(ConnectionError):
                while block := source.read(2**16):
                    output.write(block)
                    time.sleep(site.seconds_per_block)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield site
        finally:
            server.shutdown()
            thread.join()
