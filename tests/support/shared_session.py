"""Plays a note into `sideman play --share` by its link. Run it only in a network namespace of its own."""

import json
import re
import socket
import sys
from urllib.parse import urlsplit

import psutil
from page_socket import PageSocket
from studio import playing

with playing("--share", "--take", sys.argv[1], page=True, api="") as process:
    link = re.search(r"network, open (\S+)", process.greeting)[1]
    listening = sorted(each.laddr.ip for each in psutil.net_connections("tcp") if each.status == "LISTEN")
    with socket.create_connection(((place := urlsplit(link)).hostname, place.port)) as garbled:
        garbled.sendall(f"GET {place.path} NONSENSE\r\n\r\n".encode())
        garbled.recv(1)
    with PageSocket(link) as page:
        page.send(json.dumps(["midi", [0x90, 60, 80]]))
        while '"chord"' not in page.recv():
            pass
    process.terminate()
    print(json.dumps([link, listening, process.greeting, "".join(process.communicate())]))
