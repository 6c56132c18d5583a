import os

import pytest
from hypothesis import settings
from studio import jack_server
from studio import need as _need

from sideman.realtime.command.main import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that may use JACK take turns in one process, and the others go a file at a time to any.

    A test that runs in real time gets a second try, since a shared machine may stall it. The summary names it.
    """
    for item in items:
        takes_turns = {"jack", "need"} & set(item.fixturenames)
        item.add_marker(pytest.mark.xdist_group("jack" if takes_turns else item.path.stem))
        if takes_turns or "browser" in item.fixturenames:
            item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.fixture
def need():
    return _need


@pytest.fixture(scope="session")
def jack():
    _need("jackd")
    with jack_server("sideman-tests", period=256) as server:
        yield server


@pytest.fixture(autouse=True, scope="session")
def _own_folders(tmp_path_factory):
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        os.environ[name] = str(tmp_path_factory.mktemp(name))


@pytest.fixture(autouse=True)
def _own_settings(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))


@pytest.fixture
def sideman(capsys):
    """Runs the command in this process. Returns its status, output and errors."""

    def run(*words):
        return main([str(word) for word in words]), *capsys.readouterr()

    return run
