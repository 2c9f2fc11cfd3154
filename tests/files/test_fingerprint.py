from pathlib import Path

from ulam.files import Source


def test_options_are_spelled_as_in_the_digests_that_jobs_have_stored():
    source = Source(Path("a.csv"), "a.csv", sheet="S", extract="x", free_text=True)
    assert source.fingerprint() == (
        b"{'path': None, 'name': None, 'encoding': None, 'columns': None, 'sheet': 'S', "
        b"'unknown_labels': 'error', 'decimal': None, 'extract': 'x', 'graded': True}"
    )
