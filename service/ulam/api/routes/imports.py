from fastapi import APIRouter

from ulam.api import batches
from ulam.api.dependencies import Creator, ImportTurn, Manager, Token, Ulam
from ulam.api.uploads import (
    AnswersForm,
    AnswersUpload,
    FileUpload,
    HypothesesForm,
    HypothesesUpload,
    NewJobForm,
    NewJobUpload,
    PreviewForm,
    PreviewUpload,
    TableForm,
    TableUpload,
    documented,
)
from ulam.auth.access import check
from ulam.errors import Invalid
from ulam.jobs import lifecycle
from ulam.jobs.archive import unpack
from ulam.jobs.pools import answer_import, import_undoing, importing, previews
from ulam.schemas.base import Request
from ulam.schemas.jobs import Job, JobSettings
from ulam.schemas.pools import (
    AnswersImport,
    Halfspaces,
    ImportUndone,
    PastImports,
    PoolChange,
    Preview,
    RawColumns,
)

router = APIRouter(prefix="/v1", tags=["files in"])
_TABLE = documented(TableForm)


@router.post("/previews", openapi_extra=documented(PreviewForm))
def preview_pool(_: Creator, upload: PreviewUpload) -> Preview:
    """Show how a file is read, before there is a job. Nothing is stored."""
    form = upload.form
    return previews.preview(upload.sources, form.classes, form.task, form.show or [])


@router.post("/headers", openapi_extra=documented(AnswersForm))
def read_headers(_: Creator, upload: AnswersUpload) -> RawColumns:
    """The headers and first values of one file or several, to map their columns by.

    Of the options, only `encoding`, `header` and `sheet` count. An evaluation log has no headers.
    """
    return previews.headers(upload.sources)


@router.post("/pools", status_code=201, openapi_extra=documented(NewJobForm))
def create_job_with_pool(service: Ulam, caller: Creator, token: Token, upload: NewJobUpload) -> Job:
    """Create a job and upload its pool at once. One that fails or breaks off leaves nothing."""
    if upload.form.dry_run:
        raise Invalid("dry_run: to try a file before there is a job, use `POST /v1/previews`.")
    draft = lifecycle.create_job(service, caller, upload.form.settings or JobSettings())
    access = check(service.database, token, "manage", "job", draft.id)
    try:
        importing.put_pool(service, access, upload.sources, dry_run=False)
    except Exception:
        lifecycle.delete_job(service, access)
        raise
    return lifecycle.view(check(service.database, token, "manage", "job", draft.id).job)


@router.put("/jobs/{job}/pool", openapi_extra=_TABLE)
def put_pool(service: Ulam, access: Manager, upload: TableUpload) -> PoolChange:
    """Upload the items and their predictions, and start the job.

    Several files, long tables and evaluation logs are joined on the item's id.
    The same file again changes nothing. Another replaces the pool, until the job has answers.
    """
    return importing.put_pool(service, access, upload.sources, upload.form.dry_run)


@router.post("/jobs/{job}/items", openapi_extra=_TABLE)
def add_items(service: Ulam, access: Manager, upload: TableUpload) -> PoolChange:
    """More items, with a prediction from each hypothesis that is not retired."""
    return importing.add_items(service, access, upload.sources, upload.form.dry_run)


@router.post("/jobs/{job}/hypotheses", openapi_extra=documented(HypothesesForm))
def add_hypotheses(service: Ulam, access: Manager, upload: HypothesesUpload) -> PoolChange:
    """More hypotheses, as `id` and `pred:NAME` columns, for every item or for the newest.

    The answers so far rank them, but prove them only if they are `untuned`.
    """
    form = upload.form
    return importing.add_hypotheses(service, access, upload.sources, form.dry_run, form.untuned)


@router.post("/jobs/{job}/gold", openapi_extra=_TABLE)
def add_gold(service: Ulam, access: Manager, upload: TableUpload) -> PoolChange:
    """True labels for items that the job already has, as `id` and `gold` columns."""
    return importing.add_gold(service, access, upload.source, upload.form.dry_run)


@router.post("/jobs/{job}/halfspaces", openapi_extra=batches.documented(Halfspaces))
def add_halfspaces(
    service: Ulam, access: Manager, body: batches.HalfspacesBatch, _: ImportTurn
) -> PoolChange:
    """More hypotheses, as weights and a bias over the pool's features."""
    return importing.add_halfspaces(service, access, body)


@router.post("/jobs/{job}/answers", openapi_extra=documented(AnswersForm))
def import_answers(service: Ulam, access: Manager, upload: AnswersUpload) -> AnswersImport:
    """Labels collected elsewhere, as `item`, `annotator`, `label` and `note` columns."""
    form = upload.form
    return answer_import.import_answers(service, access, upload.source, form.dry_run, form.expert)


@router.get("/jobs/{job}/imports")
def list_imports(service: Ulam, access: Manager) -> PastImports:
    """The job's last 20 imports of answers, newest first."""
    return PastImports(imports=import_undoing.listed(service, access))


@router.delete("/jobs/{job}/imports/{id}")
def undo_import(service: Ulam, access: Manager, id: int, _: ImportTurn) -> ImportUndone:
    """Withdraw an import's answers, and restore those that it corrected. Later changes stay."""
    return import_undoing.undo(service, access, id)


@router.post("/archives", status_code=201, openapi_extra=documented(Request))
def import_archive(service: Ulam, caller: Creator, file: FileUpload) -> Job:
    """Make a job, owned by the caller, from an archive of one."""
    return unpack.import_archive(service, caller, file)
