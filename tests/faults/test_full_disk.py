"""No upload fills a disk, and a disk that something else has filled can be emptied."""

import io
import os
import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import pytest

from tests.service.drivers import TINY, Driver, refusal, table
from tests.support.disk import ServerOnSmallDisk, SmallDisk
from tests.support.jobs import checked

pytestmark = pytest.mark.slow
ONE_MORE = "id,text,pred:m1,pred:m2\ne,new,pos,neg\n"


def pool_of(megabytes):
    rng = np.random.default_rng(0)
    rows = ([item, rng.bytes(5000).hex(), "pos", "neg"] for item in range(100 * megabytes))
    return table(["id", "text", "pred:a", "pred:b"], rows)


def in_pieces(content):
    """As a form whose length is not stated."""
    head = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="pool"\r\n\r\n'
    return {
        "content": iter([head, content.encode(), b"\r\n--cut--\r\n"]),
        "headers": {"Content-Type": "multipart/form-data; boundary=cut"},
    }


def test_an_upload_that_cannot_fit_or_fails_takes_no_room(running):
    [disk] = running(SmallDisk(48))
    [server] = running(ServerOnSmallDisk(disk))
    other, large = Driver.create(server, TINY), Driver.create(server, None)
    annotator, free = other.annotator(), disk.free
    assert "MB in the database" in refusal(large.upload("pool", pool_of(55)), 413)
    assert disk.free > free - 1e6

    checked(large.upload("pool", pool_of(20)))
    checked(large.upload("answers", "item,label\n0,pos\n"))
    archive = large.admin.get(f"{large.path}/archive").content
    assert "MB in the database" in refusal(
        server.admin.post("/v1/archives", files={"file": archive}), 413
    )
    assert large.admin.delete(large.path).status_code == 204
    assert disk.free > free - 6e6  # SQLite keeps some for its log

    damaged = with_a_wrong_log(archive)
    assert "damaged" in refusal(server.admin.post("/v1/archives", files={"file": damaged}), 422)
    assert disk.free > free - 6e6
    annotator.answer(annotator.query(), "pos")


def with_a_wrong_log(archive):
    """Its log is checked only after its pool has been written."""
    file = io.BytesIO()
    with ZipFile(io.BytesIO(archive)) as whole, ZipFile(file, "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name) * (2 if name == "log.jsonl" else 1))
    return file.getvalue()


def test_on_a_full_disk_a_server_starts_serves_reads_and_deletes(running):
    [disk] = running(SmallDisk(64))
    [server] = running(ServerOnSmallDisk(disk, "ULAM_DATA_DIR", "TMPDIR"))
    kept, large = Driver.create(server, TINY), Driver.create(server, pool_of(12))
    annotator = kept.annotator()
    annotator.answer(annotator.query(), "pos")
    server.stop()
    disk.fill()
    server.start()
    assert kept.get("convergence")["answers"] == len(kept.lines("answers")) == 1
    for route in "archive", "summary", "labels", "pool?format=parquet":
        assert large.admin.get(f"{large.path}/{route}").status_code == 200
    disk.fill()
    assert "Nothing was stored" in refusal(kept.upload("items", ONE_MORE), 413)
    while (reply := server.admin.post("/v1/jobs", json={"instructions": "x" * 5000})).is_success:
        pass
    assert "disk" in refusal(reply, 503)

    server.kill()
    server.start()
    disk.fill()
    assert large.admin.delete(large.path).status_code == 204
    assert disk.free > 6e6
    annotator.answer(annotator.query(), "pos")
    assert server.anonymous.get("/readyz").status_code == 200
    assert "Traceback" not in server.log


def test_a_full_temporary_folder_gets_a_clear_error(running):
    [disk] = running(SmallDisk(8))
    [server] = running(ServerOnSmallDisk(disk, "TMPDIR"))
    job, too_large = Driver.create(server, None), pool_of(9)
    assert "temporary folder" in refusal(job.upload("pool", too_large), 413)
    unstated = job.admin.put(f"{job.path}/pool", **in_pieces(too_large))
    assert "temporary folder" in refusal(unstated, 503)
    assert checked(job.upload("pool", pool_of(6)))["items"] == 600  # one copy fits, but not two

    command = [*disk.joined, sys.executable, "-m", "ulam", "backup", disk.inside / "backup"]
    (disk.path / "ballast").write_bytes(bytes(4 << 20))
    done = subprocess.run([*map(str, command), "--data-dir", server.data_dir], capture_output=True)
    assert done.returncode
    assert b"Nothing was saved" in done.stderr
    assert sorted(path.name for path in disk.path.iterdir()) == ["ballast", "tables"]


def test_code_is_compiled_where_it_cannot_be_cached(running, tmp_path):
    [disk] = running(SmallDisk(1))
    (script := tmp_path / "loop.py").write_text(
        "from ulam.compiling import compile_loop\nprint(compile_loop(lambda x: x + 1)(1))"
    )
    (disk.path / "ballast").write_bytes(bytes(disk.free - 4096))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(disk.path)}
    assert subprocess.check_output([sys.executable, script], env=environment) == b"2\n"
