"""The checks on every route, the limits, and sharing. Here the shared address is another one of loopback's."""

import errno
import http.client
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
import segno
from aiohttp import WSServerHandshakeError
from page_socket import PageSocket
from playwright.sync_api import expect
from stage_alone import stage_alone
from studio import tab

from sideman.realtime.stage.job_runner import LARGEST_REQUEST, LARGEST_UPLOAD
from sideman.realtime.stage.scene import Scene
from sideman.realtime.workshop.routes import ROUTES

EVERY_ROUTE = [*ROUTES, *(f"GET {path}" for path in ("", "stage.js", "socket", "microphone", "api/share.svg", "none"))]
ONLY_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="other systems have one address on loopback")


def ask(address, route, body=None, **headers):
    """Returns the response, to a request like the page's own but for those headers."""
    place, (method, _, path) = urlsplit(address), route.partition(" ")
    headers = {name: value for name, value in ({"Origin": f"http://{place.netloc}"} | headers).items() if value}
    (client := http.client.HTTPConnection(place.netloc)).request(method, place.path + path, body, headers)
    response = client.getresponse()
    response.body = response.read()
    return response


@pytest.fixture(scope="module")
def address():
    with stage_alone() as (address, _):
        yield address


@pytest.fixture(scope="module")
def shared():
    """Yields this computer's own address, and the link."""
    with stage_alone(shared="127.0.0.2") as (address, tell):
        yield address, next(word for word in json.loads(tell.news).split() if word.startswith("http"))


def test_every_route_is_for_this_page_alone(address):
    rebound = f"rebound.example:{urlsplit(address).port}"
    strangers = [{"Host": rebound, "Origin": f"http://{rebound}"}, {"Host": rebound, "Origin": None}]
    strangers += {"Origin": "http://other.example"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}
    for route in EVERY_ROUTE:
        assert {ask(address, route, **headers).status for headers in strangers} == {403}
        linked = ask(address, route, **{"Origin": None, "Sec-Fetch-Site": "cross-site"})
        assert linked.status == (200 if route == "GET " else 403)
        assert "default-src 'self'" in linked.getheader("Content-Security-Policy")
        assert route.startswith("GET") or ask(address, route, Origin=None).status == 403
    for origin in "http://other.example", None:
        with pytest.raises(WSServerHandshakeError), PageSocket(address, origin=origin):
            pass
    assert ask(address.replace("127.0.0.1", "localhost"), "GET stage.js").status == 200


def test_no_request_names_a_path_and_nonsense_is_refused(address, tmp_path):
    (path := tmp_path / "secret.chart").write_text("| C |")
    for route, body, status in (
        ("GET ../server.py", None, 404),
        (f"GET api/songs/download?ending=mid&title={path}", None, 409),
        (f"GET api/songs?text=&count=1&folders={tmp_path}", None, 400),
        (f"POST api/songs/add-link?upload={path}", "irealb://", 400),
        ("POST api/songs/add-link", str(path), 400),
        ("POST api/songs/bring-back", json.dumps({"id": str(path)}), 409),
        (
            "POST api/songs/remember",
            json.dumps({"title": "Bingo", "settings": {"pattern": str(path)}, "before": {}}),
            400,
        ),
        (f"GET api/takes/download?ending=mid&tune={path}", None, 409),
        ("GET api/songs/download?title=Bingo&ending=/../x", None, 400),
        ("GET api/songs?text=&count=many", None, 400),
        ("GET api/songs", None, 400),
        ("POST api/sets/save", '{"name": "x", "titles": [1], "before": null}', 400),
        ("POST api/sets/save", "[" * 100_000, 400),
        ("POST api/sets/save", "3", 400),
        ("POST api/songs/add-files", '[["a.abc", 9]]\nshort', 400),
        ("POST api/songs/add-files", '[["a.abc", -1], ["b.abc", 1]]\n', 400),
        ("POST api/songs/add-files", "[[1, 0]]\n", 400),
    ):
        assert (route, ask(address, route, body).status) == (route, status)


def test_uploads_are_limited_whatever_they_say_of_their_size(address):
    for route, size in ("POST api/songs/add-files", LARGEST_UPLOAD), ("POST api/sets/save", LARGEST_REQUEST):
        for body in bytes(size + 1), iter([bytes(size), b"x"]):
            response = ask(address, route, body)
            assert (response.status, f"limit of {size >> 20} MB" in json.loads(response.body)) == (413, True)


def test_a_job_that_is_stuck_holds_up_no_note_and_one_that_dies_is_replaced():
    before = psutil.Process().children()
    with stage_alone() as (address, tell), PageSocket(address) as page:
        ask(address, "GET example.json")
        (job,) = [child for child in psutil.Process().children() if child not in before and child.nice()]
        job.suspend()
        (waiting := http.client.HTTPConnection(urlsplit(address).netloc)).request("GET", "/example.json")
        assert ask(address, "GET stage.js").status == 200
        tell([0, "out", [145, 60, 80]])
        while '"out"' not in page.recv():
            pass
        job.kill()
        assert (waiting.getresponse().status, ask(address, "GET example.json").status) == (500, 200)


def test_with_no_room_for_temporary_files_the_lists_still_open_and_the_rest_says_why(address, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.mkdtemp", full)
    assert ask(address, "GET api/sets").status == 200
    assert json.loads(ask(address, "POST api/songs/add-link", "irealb://").body) == "No space left on device"


@ONLY_LINUX
def test_the_band_is_sent_a_changed_songbook_whatever_its_files_are_called(tmp_path):
    (tmp_path / "caf\udce9.chart").write_text("| nonsense |")
    os.utime(tmp_path, (2**33, 2**33))
    with stage_alone() as (address, tell), PageSocket(address) as page:
        tell([0, "status", {"settings": {"songbook": str(tmp_path)}}])
        rows = []
        while not (news := [row[1:] for row in rows if row[1] in ("say", "changed")]):
            rows = json.loads(page.recv())
        assert news == [["changed", "songbook"]]


def test_a_page_that_comes_later_is_not_asked_to_keep_a_tune_that_has_been_kept():
    (scene := Scene()).follow([0, "learned"])
    assert scene.catch_up()
    scene.follow([1, "order", "keep-tune", ""])
    assert not scene.catch_up()


def test_the_server_imports_nothing_that_is_slow():
    program = "import sys, sideman.realtime.stage.server; print({'numba', 'music21', 'mido', 'segno'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@ONLY_LINUX
def test_without_the_secret_nothing_is_served(shared):
    for address in shared:
        bare, secret = address[:-1].rsplit("/", 1)
        assert len(secret) == 32
        for wrong in f"{bare}/", f"{bare}/{secret[:-1]}x/", f"{bare}/{secret}x/", f"{bare}/x/../":
            responses = [ask(wrong, route) for route in EVERY_ROUTE]
            assert {response.status for response in responses} == {403}
            assert not any(secret.encode() in response.body for response in responses)
            with pytest.raises(WSServerHandshakeError), PageSocket(wrong):
                pass
        assert ask(address, "GET ", Host="rebound.example", Origin=None).status == 403
        assert ask(address, "POST api/sets/save", Origin="http://other.example").status == 403
        assert ask(address, "GET ").status == 200


@ONLY_LINUX
def test_a_tablet_has_the_whole_page_and_leaves_the_sound_with_the_computer(shared, browser):
    address, link = shared
    with PageSocket(address) as own, PageSocket(link) as tablet:
        for page in own, tablet:
            page.send('["audible", true]')
            page.send(json.dumps(["dismiss", str(id(page))]))
            rows = []
            while [0, "dismiss", str(id(page))] not in rows:
                rows += json.loads(page.recv())
            assert [row[2] for row in rows if row[1] == "lead"][-1] == (page is own)
    with tab(browser, link) as page:
        page.get_by_role("button", name="Show the code").dispatch_event("click")
        expect(page.get_by_role("dialog")).to_contain_text(link)
        page.wait_for_function("() => document.querySelector('dialog img').naturalWidth")
        found = page.evaluate("async () => (await import('./requests.js')).get('songs', { text: 'bingo', count: 1 })")
        assert found["songs"][0]["title"] == "Bingo"


def test_the_command_shares_on_the_local_network_and_keeps_the_secret(need, tmp_path):
    """It runs in a network namespace of its own, which has a local network and one that the world could reach."""
    need("unshare")
    need("ip")
    network = "ip link add wlan0 type veth peer name eth0 && ip link set lo up"
    network += " && ip address add 192.168.7.2/24 dev wlan0 && ip address add 8.0.0.1/32 dev eth0"
    isolated = [
        "unshare",
        "--net",
        *["--map-root-user"] * (os.geteuid() != 0),
        "sh",
        "-c",
        f'{network} && exec "$@"',
        "",
    ]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("network namespaces are not allowed here")
    script = Path(__file__).parents[2] / "support" / "shared_session.py"
    done = subprocess.run([*isolated, sys.executable, script, tmp_path / "x.take"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    link, listening, greeting, later = json.loads(done.stdout)
    assert (urlsplit(link).hostname, listening) == ("192.168.7.2", ["127.0.0.1", "192.168.7.2"])
    assert urlsplit(link).path[1:-1] not in later + (tmp_path / "x.take").read_text()
    halves = {" ": (1, 1), "▀": (0, 1), "▄": (1, 0), "█": (0, 0)}  # The terminal draws the light squares.
    lines = [line for line in greeting.splitlines() if "█" in line]
    drawn = [[halves[sign][half] for sign in line[2:-2]] for line in lines[1:] for half in (0, 1)]
    code = [list(row) for row in segno.make_qr(link).matrix]
    assert drawn[: len(code)] == code
