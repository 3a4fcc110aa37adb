"""A web program with no password, which says what it was sent and sends what it is told to. It runs on a node."""

import asyncio
import hashlib
import os
import socket
import sys
import time

from tornado import httpserver, netutil, web, websocket


@web.stream_request_body
class Mirror(web.RequestHandler):
    def prepare(self):
        self.digest = hashlib.sha256()

    def data_received(self, chunk):
        self.digest.update(chunk)

    def get(self):
        for header in self.get_arguments("header"):
            self.add_header(*header.split(": ", 1))
        self.set_status(int(self.get_argument("status", "200")))
        headers = {name.lower(): value for name, value in self.request.headers.items()}
        self.write(
            {
                "uri": self.request.uri,
                "headers": headers,
                "body": self.digest.hexdigest(),
                "node": socket.gethostname(),
                "folder": os.environ["PORTAL_APP_DIR"],
            }
        )

    head = post = put = delete = get


class Page(web.RequestHandler):
    def get(self):
        self.write("<!doctype html><title>Mirror</title>")


class Flood(web.RequestHandler):
    sent = 0

    async def get(self):
        for _ in range(int(self.get_argument("mib"))):
            self.write(b"x" * 2**20)
            await self.flush()
            Flood.sent += 1
        if self.get_argument("breaks", ""):
            self.request.connection.close()

    def post(self):
        self.write(str(Flood.sent))


class Echo(websocket.WebSocketHandler):
    def select_subprotocol(self, subprotocols):
        return subprotocols[-1] if subprotocols else None

    def on_message(self, message):
        if message == "bye":
            self.close(4321, "as asked")
        elif message[-4:] == " MiB":
            self.write_message(bytes(int(message[:-4]) * 2**20), binary=True)
        else:
            self.ping(b"there?")
            self.write_message(message, binary=isinstance(message, bytes))


async def main():
    routes = [("/socket", Echo), ("/flood", Flood), ("/page", Page), ("/.*", Mirror)]
    server = httpserver.HTTPServer(web.Application(routes, websocket_max_message_size=2**25), max_body_size=2**31)
    place = sys.argv[1]
    server.add_sockets(netutil.bind_sockets(int(place)) if place.isdecimal() else [netutil.bind_unix_socket(place)])
    print(place, time.time(), flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
