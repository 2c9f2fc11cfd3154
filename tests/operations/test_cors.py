ALLOWED = {"Origin": "https://charts.example"}
PREFLIGHT = {
    "Access-Control-Request-Method": "GET",
    "Access-Control-Request-Headers": "authorization, if-none-match",
}


def test_a_listed_origin_may_send_a_token(guarded_server):
    reply = guarded_server.anonymous.options("/v1/jobs", headers=ALLOWED | PREFLIGHT)
    assert reply.status_code == 200
    assert reply.headers["access-control-allow-origin"] == ALLOWED["Origin"]
    assert "authorization" in reply.headers["access-control-allow-headers"].lower()


def test_a_listed_origin_can_read_even_a_refusal(guarded_server):
    client = guarded_server.client("a dashboard that polls too fast")
    *_, refusal = (client.get("/v1/jobs", headers=ALLOWED) for _ in range(6))
    assert refusal.status_code == 429
    assert refusal.headers["access-control-allow-origin"] == ALLOWED["Origin"]
    assert {"ETag", "Retry-After"} <= {
        *refusal.headers["access-control-expose-headers"].split(", ")
    }


def test_other_origins_may_not(guarded_server, server):
    other = guarded_server.anonymous.get("/healthz", headers={"Origin": "https://other.example"})
    by_default = server.anonymous.get("/healthz", headers=ALLOWED)
    assert "access-control-allow-origin" not in other.headers
    assert "access-control-allow-origin" not in by_default.headers
