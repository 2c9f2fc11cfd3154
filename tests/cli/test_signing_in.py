import pytest

from tests.support import Server


@pytest.mark.slow
def test_local_commands_outlive_the_admins_token_and_old_links_do_not(run, tmp_path):
    with Server(tmp_path) as server:
        address, _, token = run("link", "--json")["link"].partition("#token=")
        assert address == f"{server.url}/"
        run("whoami", "--token", token)
        run("users", "replace-token", "admin")
        assert "admin" in run("whoami").out
        run("whoami", "--token", token, code=4)
