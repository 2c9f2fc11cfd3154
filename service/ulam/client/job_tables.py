"""Tables going into a job and coming out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Unpack

from ulam.client import files
from ulam.client.files import Destination, Format, Reading, Table
from ulam.client.job_handle import JobHandle
from ulam.client.transport import SLOW, Parsed
from ulam.schemas.pools import (
    AnswersImport,
    ImportUndone,
    Item,
    Items,
    PastImport,
    PastImports,
    PoolChange,
)

ITEMS_A_PAGE = 500


class JobTables(JobHandle):
    def set_pool(
        self, table: Table, *, dry_run: bool = False, **reading: Unpack[Reading]
    ) -> PoolChange:
        """Upload the pool, which starts the job. It can be replaced until the first answer.

        Args:
            table: A path, a binary file, a pandas or polars frame, an Arrow table or a dict of
                columns, with a row for each item and a `pred:NAME` column for each hypothesis.
                Or a long table, an evaluation's log, a folder, or a list of paths, files and
                frames, which are joined on the item's id.
            dry_run: Say what would change, and store nothing.
            **reading: `columns` maps your own headers, as in `{"id": "ticket"}`.
                `unknown_labels="abstain"` counts a prediction that is no class as an abstention.
                `extract` is a regular expression whose group is the label in an output, and
                `labels` maps what is written to a class. `filter` is for lm-evaluation-harness.
                `thresholds=[0.3, 0.5]` makes a hypothesis of each, from `prob:NAME:CLASS`.
                `encoding`, `header`, `sheet` and `decimal` are for a file that does not show them.

        Returns:
            Counts of what changed, and warnings.

        Example:
            >>> job.set_pool("reviews.csv").items
            120
        """
        return self._upload(PoolChange, "PUT", "pool", table, dry_run=dry_run, **reading)

    def add_items(
        self, table: Table, *, dry_run: bool = False, **reading: Unpack[Reading]
    ) -> PoolChange:
        """Add rows to the pool. Those that it already has are ignored.

        Args:
            table: As for `set_pool`, with a column for each feature and unretired hypothesis.
            dry_run: Say what would change, and store nothing.
            **reading: As for `set_pool`.

        Returns:
            Counts of what changed, and warnings.

        Example:
            >>> votes = {"pred:good": ["pos"], "pred:fair": ["neg"], "pred:poor": ["neg"]}
            >>> job.add_items({"id": ["new"], "text": ["Would go again"], **votes}).added_items
            1
        """
        return self._upload(PoolChange, "POST", "items", table, dry_run=dry_run, **reading)

    def add_hypotheses(
        self,
        table: Table,
        *,
        untuned: bool = False,
        dry_run: bool = False,
        **reading: Unpack[Reading],
    ) -> PoolChange:
        """Add columns of predictions. The answers so far rank them, and later ones prove them.

        Args:
            table: As for `set_pool`, with a row for each item or for the newest, matched by `id`.
            untuned: They were made without this job's labels, so those may prove them too.
            dry_run: Say what would change, and store nothing.
            **reading: As for `set_pool`.

        Returns:
            Counts of what changed, and warnings.

        Example:
            >>> ids = [item.id for item in job.items()]
            >>> job.add_hypotheses({"id": ids, "pred:always": ["pos"] * len(ids)}).hypotheses
            4
        """
        form = {"dry_run": dry_run, "untuned": untuned, **reading}
        return self._upload(PoolChange, "POST", "hypotheses", table, **form)

    def add_gold(
        self, table: Table, *, dry_run: bool = False, **reading: Unpack[Reading]
    ) -> PoolChange:
        """Give true labels to items that the job already has. They cannot be changed later.

        Args:
            table: As for `set_pool`, with the columns `id` and `gold`.
            dry_run: Say what would change, and store nothing.
            **reading: As for `set_pool`.

        Returns:
            Counts of what changed, and warnings.

        Example:
            >>> job.add_gold({"id": ["001"], "gold": ["pos"]}).added_gold
            1
        """
        return self._upload(PoolChange, "POST", "gold", table, dry_run=dry_run, **reading)

    def add_answers(
        self,
        table: Table,
        *,
        dry_run: bool = False,
        annotator: str | None = None,
        expert: bool = False,
        dates: Literal["day-first", "month-first"] | None = None,
        **reading: Unpack[Reading],
    ) -> AnswersImport:
        """Add answers that were collected elsewhere.

        Args:
            table: As for `set_pool`, with the columns `item`, `annotator`, `label` and `note`.
            dry_run: Say what would change, and store nothing.
            annotator: Whose answers they are, if the table does not say.
            expert: They are all experts' answers. A column `expert` says so for each annotator.
            dates: The order of dates such as 03/04/2025, if the table does not show it.
            **reading: As for `set_pool`.

        Returns:
            Counts of what changed, and warnings.

        Example:
            >>> job.add_answers({"item": ["001"], "annotator": ["vendor"], "label": ["pos"]}).added
            1
        """
        form = {
            "dry_run": dry_run,
            "annotator": annotator,
            "expert": expert,
            "dates": dates,
            **reading,
        }
        return self._upload(AnswersImport, "POST", "answers", table, **form)

    def imports(self) -> list[PastImport]:
        """The last 20 imports of answers, newest first.

        Example:
            >>> added = job.add_answers({"item": ["003"], "label": ["neg"]}, annotator="vendor")
            >>> job.imports()[0].standing
            {'vendor': 1}
        """
        return self._get(PastImports, "imports").imports

    def undo_import(self, id: int) -> ImportUndone:
        """Withdraw an import's answers, and restore those that it corrected.

        Args:
            id: From what `add_answers` returned, or from `imports`.

        Returns:
            Counts of what changed.

        Example:
            >>> added = job.add_answers({"item": ["002"], "label": ["neg"]}, annotator="vendor")
            >>> job.undo_import(added.id).withdrawn
            1
        """
        path = self._route("imports", str(id))
        return self._transport.call(ImportUndone, "DELETE", path, repeatable=True, timeout=SLOW)

    def add_halfspaces(
        self, halfspaces: Sequence[Mapping[str, Any]], *, untuned: bool = False
    ) -> PoolChange:
        """Add linear hypotheses, which predict the second class where w · features + bias > 0.

        Args:
            halfspaces: Each has a `name`, a `bias`, and `weights`: w, in order or by feature name.
            untuned: As for `add_hypotheses`.

        Returns:
            Counts of what changed, and warnings.

        Example:
            >>> job = client.create_job({"feature:x": [1, 9], "pred:a": [0, 1], "pred:b": [1, 1]})
            >>> job.add_halfspaces([{"name": "over 4", "weights": [1], "bias": -4}]).hypotheses
            3
        """
        path, body = self._route("halfspaces"), {"halfspaces": list(halfspaces), "untuned": untuned}
        return self._transport.call(
            PoolChange, "POST", path, repeatable=False, json=body, timeout=SLOW
        )

    def items(self) -> Iterator[Item]:
        """The pool in file order, fetched a page at a time."""
        page = self._get(Items, "items", limit=ITEMS_A_PAGE)
        yield from page.items
        while page.next_cursor is not None:
            page = self._get(Items, "items", limit=ITEMS_A_PAGE, cursor=page.next_cursor)
            yield from page.items

    def export(
        self,
        what: Literal["answers", "labels", "ranking", "pool", "archive"],
        to: Destination,
        *,
        format: Format | None = None,
        metadata: bool = False,
    ) -> None:
        """Save a table, or the whole job as an archive for `Client.import_job`.

        Args:
            what: "answers", "labels", "ranking", "pool" or "archive".
            to: A path, which is replaced only by a whole file; or a binary file.
            format: "csv", "jsonl", "parquet" or "label-studio". Without it a path's suffix decides,
                with `.json` for Label Studio, and a binary file gets "jsonl".
            metadata: Give the labels their items' metadata too.

        Example:
            >>> job.export("labels", "labels.csv")
        """
        params = {} if what == "archive" else {"format": files.format_of(to, format)}
        files.download(self._transport, self._route(what), to, metadata=metadata, **params)

    def _upload(
        self, shape: type[Parsed], method: str, to: str, table: Table, /, **form: Any
    ) -> Parsed:
        return files.upload(self._transport, shape, method, self._route(to), table, form)
