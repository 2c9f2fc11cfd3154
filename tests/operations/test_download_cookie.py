def test_the_cookie_reads_as_its_token_would_and_changes_nothing(server):
    def status(method, path, token):
        headers = {"Cookie": f"other=1; ulam_download={token}"}
        return server.anonymous.request(method, path, headers=headers).status_code

    assert status("GET", "/v1/jobs", server.admin_token) == 200
    assert status("GET", "/v1/jobs", "unknown") == 401
    assert status("POST", "/v1/jobs", server.admin_token) == 401
