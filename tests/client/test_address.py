import pytest

import ulam
from tests.client.scripted import reply, scripted
from ulam.places import publish_address

USER = reply(body={"id": "1", "name": "al", "role": "admin"})


def token_sent(server, *arguments):
    ulam.Client(*arguments).me()
    return server.seen[-1].headers["Authorization"].removeprefix("Bearer ")


def test_arguments_beat_the_environment_which_beats_the_local_file(tmp_path, monkeypatch):
    with scripted(USER) as local, scripted(USER) as remote:
        publish_address(tmp_path, local.url, "local")
        assert token_sent(local) == token_sent(local, local.url + "/") == "local"
        monkeypatch.setenv("ULAM_TOKEN", "mine\n")
        assert token_sent(local) == "mine"
        monkeypatch.setenv("ULAM_URL", remote.url)
        assert token_sent(remote) == "mine"
        assert token_sent(local, local.url, "given") == "given"


def test_the_local_token_goes_to_no_other_address(tmp_path, monkeypatch):
    with scripted(USER) as local, scripted(USER) as other:
        publish_address(tmp_path, local.url, "local")
        with pytest.raises(ulam.UlamError, match="no token"):
            ulam.Client(other.url)
        monkeypatch.setenv("HTTP_PROXY", other.url)
        assert token_sent(local) == "local"
        monkeypatch.setenv("ULAM_URL", other.url)
        with pytest.raises(ulam.UlamError, match="no token"):
            ulam.Client()
    assert not other.seen


def test_a_redirect_is_reported_and_not_followed():
    with scripted(USER) as other, scripted(reply(307, b"", Location=other.url)) as server:
        with pytest.raises(ulam.ApiError, match=other.url):
            ulam.Client(server.url, "t").me()
        assert not other.seen


@pytest.mark.parametrize(
    ("url", "token", "cause"),
    [
        (None, None, "ulam serve"),
        ("localhost:8000", "t", "should look like"),
        ("http://127.0.0.1:port", "t", "not a URL"),
        ("http://127.0.0.1:1", "secret…", "characters"),
    ],
)
def test_a_bad_address_names_its_cause_and_not_the_token(url, token, cause):
    with pytest.raises(ulam.UlamError, match=cause) as caught:
        ulam.Client(url, token)
    assert "secret" not in str(caught.value)


def test_a_real_server_is_found_by_its_folder(server, monkeypatch):
    monkeypatch.setenv("ULAM_DATA_DIR", str(server.data_dir))
    with ulam.Client() as client:
        assert (client.url, client.me().role) == (server.url, "admin")
