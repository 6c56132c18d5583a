import pytest
from studio import chromium_browser, need


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with chromium_browser() as browser:
        yield browser
