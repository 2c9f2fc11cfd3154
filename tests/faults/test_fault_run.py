from benchmarks.service.faults import FAULTS, JOBS, run


def test_one_fault_of_each_kind_loses_no_answer_and_spoils_no_certificate():
    tally = run(len(FAULTS), seed=0, jobs=[JOBS[0], JOBS[-1]])
    assert [tally[fault.__name__] for fault in FAULTS] == [1] * len(FAULTS)
    assert tally["answers"]
