"""What `describe` and `classify` share: many files in, a row for each out."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from app.batch import Job, Row


def photo_options(command: Callable[..., None]) -> Callable[..., None]:
    """The arguments of `Photos`."""
    for option in (
        click.option(
            "--out",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Add rows to a .jsonl or .csv file, and skip the photos that it already has.",
        ),
        click.option("--csv", "as_csv", is_flag=True, help="Print a row of CSV for each file."),
        click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each file."),
        click.argument(
            "paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False)
        ),
    ):
        command = option(command)
    return command


@dataclass(frozen=True)
class Photos:
    paths: tuple[Path, ...]
    as_json: bool
    as_csv: bool
    out: Path | None

    def __post_init__(self) -> None:
        if self.as_json and self.as_csv:
            raise click.UsageError("Choose one of --json and --csv.")

    @property
    def single(self) -> bool:
        return len(self.paths) == 1 and not self.paths[0].is_dir()

    @property
    def threads(self) -> int:
        """For a model: many photos take a core each."""
        from model.graph import cores

        return cores() if self.single else 1

    def run(
        self,
        work: Callable[[bytes], "Row"],
        columns: Sequence[str],
        said: Callable[["Row"], str],
        then: Callable[["Row"], Any] = lambda _: None,
    ) -> None:
        """Prints or stores each row, passes a good one to `then`, and exits."""
        from tqdm import tqdm

        from app import archive, batch, memory
        from model.plain_text import printable

        memory.share_one_heap()
        named_csv = bool(self.out and self.out.suffix.lower() == ".csv" and not self.as_json)
        form = archive.Csv(columns) if self.as_csv or named_csv else archive.JsonLines(columns)
        with ExitStack() as stack:
            file, done = sys.stdout.buffer, set[str]()
            if self.out:
                try:
                    file, done = archive.resume(self.out, form)
                except archive.ArchiveError as error:
                    raise click.ClickException(str(error)) from error
                stack.enter_context(file)
                if done:
                    click.echo(f"Skipping the {len(done)} photos in {self.out}.", err=True)
            elif self.as_csv:
                file.write(form.header.encode())

            # In a file, a path must mean the same photo wherever the next run starts.
            paths = [path.absolute() if self.out else path for path in self.paths]

            def jobs() -> Iterator["Job"]:
                return (job for job in batch.files(paths) if form.key(str(job[0])) not in done)

            rows_on_stdout = (self.as_json or self.as_csv) and not self.out
            total, good, bad = sum(1 for _ in jobs()), 0, 0
            rows = batch.rows(jobs(), work)
            bar = tqdm(rows, total=total, unit="photo", disable=self.single or None)
            for row in filter(None, stack.enter_context(bar)):
                name = printable(row["file"])
                with tqdm.external_write_mode():
                    if self.out or rows_on_stdout:
                        file.write(form.line(row).encode(errors="backslashreplace"))
                        file.flush()
                    elif "error" not in row:
                        click.echo(said(row) if self.single else f"{name}: {said(row)}")
                    if "error" in row and not rows_on_stdout:
                        click.echo(f"{name}: {row['error']['detail']}", err=True)
                if "error" in row:
                    bad += 1
                else:
                    good += 1
                    then(row)
        if not (good or bad or done):
            raise click.ClickException("No photos were found.")
        raise SystemExit(1 if bad else 0)
