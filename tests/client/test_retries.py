import io
import pickle
import time
from itertools import islice

import pytest

import ulam
from tests.client.scripted import HANG_UP, problem, reply, scripted
from tests.support import free_port

USER = reply(body={"id": "1", "name": "al", "role": "admin", "token": "t", "added_later": 1})
NEXT = reply(body={"next": {"status": "done", "reason": "Finished."}})
SIZES = ["items", "hypotheses", "added_items", "added_hypotheses", "added_answers"]
CHANGE = reply(body=dict.fromkeys(SIZES, 1) | {"warnings": []})


@pytest.mark.parametrize("fault", [HANG_UP, problem(503), problem(429), reply(502, b"<html>")])
def test_an_answer_is_sent_again_unchanged(fault):
    with scripted(fault, fault, NEXT) as server:
        turn = ulam.Client(server.url, "t").job("j").labeller().answer("q", "pos", "why")
    assert turn.status == "done"
    assert len(server.seen) == 3
    assert len({request.body for request in server.seen}) == 1


@pytest.mark.parametrize("fault", [HANG_UP, problem(503), reply(504, b"")])
@pytest.mark.parametrize(
    "call",
    [
        lambda client: client.create_job(),
        lambda client: client.create_user("al", "viewer"),
        lambda client: client.replace_token("u"),
        lambda client: client.import_job(io.BytesIO(b"zip")),
        lambda client: client.job("j").invite("al"),
        lambda client: client.job("j").train(),
    ],
)
def test_what_could_happen_twice_is_sent_once(fault, call):
    with scripted(fault, USER) as server, pytest.raises(ulam.UlamError):
        call(ulam.Client(server.url, "t"))
    assert len(server.seen) == 1


def test_a_rate_limit_is_waited_out_even_for_a_creation():
    with scripted(problem(429, Retry_After=1), USER) as server:
        start = time.monotonic()
        assert ulam.Client(server.url, "t").create_user("al", "admin").name == "al"
    assert time.monotonic() - start >= 1


def test_retries_end_with_the_servers_reason():
    with scripted(problem(503, "The disk is full.")) as server:
        client = ulam.Client(server.url, "t", retry_seconds=0.3)
        with pytest.raises(ulam.ApiError, match="The disk is full") as caught:
            client.me()
    assert len(server.seen) > 1
    assert pickle.loads(pickle.dumps(caught.value)).status == 503


def test_a_refusal_is_final():
    with scripted(problem(422, "No such class.")) as server, pytest.raises(ulam.ApiError):
        ulam.Client(server.url, "t").me()
    assert len(server.seen) == 1


def test_an_upload_is_repeated_from_its_first_byte():
    with scripted(HANG_UP, CHANGE) as server:
        ulam.Client(server.url, "t").job("j").set_pool(io.BytesIO(b"id,text\n1,whole\n"))
    assert [b"id,text\n1,whole\n" in request.body for request in server.seen] == [True, True]


def test_a_broken_download_leaves_the_old_file(tmp_path):
    target = tmp_path / "answers.csv"
    target.write_text("old")
    with scripted(reply(body=b"half", Content_Length=100)) as server:
        job = ulam.Client(server.url, "t").job("j")
        with pytest.raises(ulam.Unreachable):
            job.export("answers", target)
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


def test_a_dropped_event_stream_is_reopened_without_repeats():
    def event(answers):
        data = f'{{"state": "searching", "answers": {answers}, "leader": "a\u2028b"}}'
        return f": ping\r\n\r\nevent: convergence\r\ndata: {data}\r\n\r\n".encode()

    broken = reply(body=event(1), Content_Length=1000)
    with scripted(broken, reply(body=event(1) + event(2))) as server:
        seen = list(islice(ulam.Client(server.url, "t").job("j").watch(), 2))
    assert [(now.answers, now.leader) for now in seen] == [(1, "a\u2028b"), (2, "a\u2028b")]


def test_an_unchanged_convergence_is_not_sent_again():
    first = reply(body={"state": "searching", "answers": 7}, ETag='"7"')
    with scripted(first, reply(304, b"")) as server:
        job = ulam.Client(server.url, "t").job("j")
        assert job.convergence() == job.convergence()
    assert server.seen[1].headers["If-None-Match"] == '"7"'


def test_a_closed_port_and_a_stranger_are_both_unreachable():
    with pytest.raises(ulam.Unreachable, match="Is the server running"):
        ulam.Client(f"http://127.0.0.1:{free_port()}", "t").me()
    with scripted(reply(body=b"<html>")) as server, pytest.raises(ulam.Unreachable, match="Ulam"):
        ulam.Client(server.url, "t").me()


def test_an_id_stays_one_segment():
    with scripted(reply(204, b"")) as server:
        ulam.Client(server.url + "/prefix/", "t").job("..").exclude("a/b?c")
    assert server.seen[0].path == "/prefix/v1/jobs/%2E%2E/annotators/a%2Fb%3Fc"
