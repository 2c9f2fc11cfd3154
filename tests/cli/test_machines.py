from tests.service.drivers import TINY, Driver


def test_a_machine_is_invited_marked_and_reported(cli, server):
    job = Driver.create(server, TINY)
    assert "Token for bot (machine)" in cli("invite", job.id, "bot", "--machine").out
    job.upload("answers", "item,annotator,label\nb,llm,pos\nc,llm,pos\nb,x,pos\nc,x,neg\n")
    assert "a machine's" in cli("mark-machine", job.id, "llm").out
    assert "llm agrees with people on 50" in cli("annotators", job.id).out
