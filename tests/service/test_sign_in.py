"""Sign-in by OpenID Connect, against a provider on loopback."""

import pytest

from tests.service.drivers import Driver, refusal
from tests.support import Server
from tests.support.jobs import checked
from tests.support.provider import Provider

ROLES = "group:ml=engineer, Boss@Corp.example=admin, *@corp.example=viewer"


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def site(provider):
    with provider.trusted_by(Server(), ROLES) as server:
        yield server


def consent(browser, subject, **params):
    """The address that the provider sends the browser back to."""
    authorize = browser.get("/sign-in", params=params).headers["location"]
    assert "code_challenge_method=S256" in authorize
    return browser.post(authorize, data={"sub": subject}).headers["location"]


def sign_in(site, subject, **params):
    browser = site.client(None)
    return browser.get(consent(browser, subject, **params))


def holder(site, reply):
    assert reply.status_code == 303, reply.text
    return site.client(reply.headers["location"].partition("#token=")[2])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("claims", "role"),
    [
        ({"email": "boss@corp.example", "email_verified": True}, "admin"),
        ({"email": "one@corp.example", "email_verified": True}, "viewer"),
        ({"email": "one@other.example", "groups": ["ml"]}, "engineer"),
        ({"email": "boss@corp.example", "email_verified": False}, None),
        ({"email": "boss@corp.example"}, None),
        ({"email": "one@corp.example.org", "email_verified": True, "groups": "html"}, None),
    ],
)
def test_the_first_rule_that_fits_gives_the_role(site, provider, claims, role):
    provider.describe("someone", **claims)
    reply = sign_in(site, "someone")
    if role:
        assert checked(holder(site, reply).get("/v1/me"))["role"] == role
    else:
        assert "no role" in refusal(reply, 403)


def test_a_person_is_one_user_whatever_their_address_until_they_lose_their_role(site, provider):
    devices = []
    for email in ("old@corp.example", "new@corp.example"):
        provider.describe("mover", email=email, email_verified=True)
        devices.append(holder(site, sign_in(site, "mover")))
    assert len({checked(device.get("/v1/me"))["id"] for device in devices}) == 1
    provider.describe("mover", email="gone@other.example", email_verified=True)
    refusal(sign_in(site, "mover"), 403)
    refusal(devices[0].get("/v1/me"), 401)


@pytest.mark.parametrize(("page", "lands"), [("label/ab12", "label/ab12"), ("/other.example", "")])
def test_it_returns_only_to_one_of_our_pages(site, provider, page, lands):
    provider.describe("member", groups=["ml"])
    location = sign_in(site, "member", page=page).headers["location"]
    assert location.startswith(f"{site.url}/{lands}#token=ulam_")


def test_a_callback_works_once_and_only_in_the_browser_that_began(site, provider):
    provider.describe("member", groups=["ml"])
    browser, other = site.client(None), site.client(None)
    callback = consent(browser, "member")
    refusal(other.get(callback), 401)
    consent(other, "member")
    refusal(other.get(callback), 401)
    cookie = {"Cookie": f"ulam-sign-in={browser.cookies['ulam-sign-in']}"}
    assert browser.get(callback).status_code == 303
    assert "invalid_grant" in refusal(site.client(None).get(callback, headers=cookie), 401)


def test_an_id_token_for_another_sign_in_is_refused(site, provider):
    provider.describe("member", groups=["ml"])
    browser = site.client(None)
    callback = consent(browser, "member")
    state, _, *rest = browser.cookies["ulam-sign-in"].strip('"').split(":")
    cookie = {"Cookie": "ulam-sign-in=" + ":".join([state, "another-nonce", *rest])}
    assert "invalid_claim" in refusal(site.client(None).get(callback, headers=cookie), 401)


def test_invitations_go_on_working_and_nothing_is_offered_unless_set_up(site, server):
    assert Driver.create(site, None).annotator().ask()["status"] == "wait"
    offered = [checked(s.anonymous.get("/sign-in/methods"))["oidc"] for s in (site, server)]
    assert offered == [True, False]
    assert "client-secret-for-tests" not in site.log
