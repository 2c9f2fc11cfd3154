"""Sign-in with the claims that real providers document, from a mock on loopback."""

import httpx
import pytest

from tests.service.drivers import refusal
from tests.support import Server
from tests.support.jobs import checked
from tests.support.provider import ScriptedProvider

GROUP_ID = "0760b6cf-170e-4a14-91b3-4b78e0739963"
ROLES = (
    f"boss@corp.example=admin, group:acme/ml=engineer, group:{GROUP_ID}=engineer, "
    "*@corp.example=viewer, *=annotator"
)
ONE, BOSS = {"email": "one@corp.example"}, {"email": "boss@corp.example"}
VERIFIED = {"email_verified": True}


@pytest.fixture(scope="module")
def sign_in():
    with ScriptedProvider() as provider, provider.trusted_by(Server(), ROLES) as site:

        def sign_in(id_token, user_info):
            """The user, or else the reply that refuses them."""
            provider.id_token, provider.user_info = id_token, user_info
            browser = site.client(None)
            sent = httpx.URL(browser.get("/sign-in").headers["location"]).params
            back = {"state": sent["state"], "code": sent["nonce"]}
            reply = browser.get("/sign-in/callback", params=back)
            token = reply.headers.get("location", "").partition("#token=")[2]
            return checked(site.client(token).get("/v1/me")) if token else reply

        yield sign_in


# The ID token, UserInfo, and the role. The sources are GitLab's "GitLab as OpenID Connect identity
# provider", Okta's "Scope-Dependent Claims Missing from ID Token", and Microsoft's "Optional
# claims reference".
SHAPES = {
    "gitlab": (
        ONE | VERIFIED | {"groups_direct": ["acme"]},
        ONE | VERIFIED | {"groups": ["acme", "acme/ml"]},
        "engineer",
    ),
    "okta by address": (BOSS, BOSS | VERIFIED, "admin"),
    "okta by group": (ONE, ONE | VERIFIED | {"groups": ["Everyone", "acme/ml"]}, "engineer"),
    "entra by address": (BOSS | {"xms_edov": True}, BOSS, "admin"),
    "entra by group": (ONE | {"groups": [GROUP_ID]}, ONE, "engineer"),
}


@pytest.mark.parametrize(("id_token", "user_info", "role"), SHAPES.values(), ids=SHAPES)
def test_each_providers_claims_give_the_role(sign_in, id_token, user_info, role):
    assert sign_in(id_token, user_info)["role"] == role


@pytest.mark.parametrize(
    ("id_token", "user_info"),
    [
        (BOSS, BOSS),
        (BOSS | {"xms_edov": False}, BOSS),
        (BOSS | {"xms_edov": "0"}, BOSS),
        (BOSS, BOSS | {"email_verified": "false"}),
        (BOSS, {"email": "one@other.example"} | VERIFIED),
        ({"xms_edov": True}, BOSS),
        ({"name": "boss@corp.example"}, {"name": "boss@corp.example"}),
    ],
)
def test_an_unverified_address_gives_neither_its_role_nor_its_name(sign_in, id_token, user_info):
    user = sign_in(id_token, user_info)
    assert user["role"] == "annotator"
    assert user["name"] in ("(unverified) boss@corp.example", "one@other.example")


def test_groups_that_are_unknown_do_not_lead_to_a_lesser_role(sign_in):
    too_many = {"_claim_names": {"groups": "src1"}, "xms_edov": True}
    assert "too many groups" in refusal(sign_in(ONE | too_many, ONE), 403)
    assert sign_in(BOSS | too_many, BOSS)["role"] == "admin"
    assert "does not answer" in refusal(sign_in(ONE | VERIFIED, None), 503)


def test_user_info_about_someone_else_is_refused(sign_in):
    refusal(sign_in(ONE, BOSS | VERIFIED | {"sub": "2"}), 401)


def test_a_name_follows_its_address_once_that_is_verified(sign_in):
    before, after = sign_in(ONE, ONE), sign_in(ONE | VERIFIED, ONE)
    assert before["id"] == after["id"]
    assert (before["name"], after["name"]) == ("(unverified) one@corp.example", "one@corp.example")
