import threading

import pytest
from werkzeug.serving import make_server

from function.sandbox.cloud import Cloud
from function.sandbox.endpoint import HOST, Endpoint
from tests.cluster.certificates import Authority
from tests.support.clock import WallClock


@pytest.fixture
def endpoint():
    with Endpoint(Cloud(WallClock())) as endpoint:
        yield endpoint


@pytest.fixture
def inspected(endpoint, tmp_path):
    """Yield a URL of AWS whose certificate is a private CA's, and the folder with its ca.crt."""
    certs = Authority().issue(tmp_path / "proxy")
    pair = str(certs / "tls.crt"), str(certs / "tls.key")
    server = make_server(HOST, 0, endpoint._app, threaded=True, ssl_context=pair)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"https://{HOST}:{server.port}", certs
    server.shutdown()
    server.server_close()
