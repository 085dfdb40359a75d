"""Runs a command: in this process where it can, and otherwise in its own."""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fccd import _core

type Path = str | os.PathLike[str]
type Text = str | float | os.PathLike[str] | Iterable[str | float | os.PathLike[str]]
type Summary = dict[str, Any]

BAD_INPUT, LOST = 2, 3


class LossWarning(UserWarning):
    """The job is done, but frames were lost or files were skipped. Its summary has the counts."""


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    return ",".join(map(as_text, value)) if isinstance(value, Iterable) else str(value)


def as_texts(settings: Mapping[str, object]) -> dict[str, str]:
    return {name: as_text(value) for name, value in settings.items() if value is not None}


def run_apart(program: list[str], command: str, inputs: list[str], texts: dict[str, str]) -> tuple[int, str]:
    flags = [f"--{name.replace('_', '-')}={text}" for name, text in texts.items()]
    words = [*program, *command.split(), *flags, "--json", *(["--", *inputs] if inputs else [])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            output = process.communicate()[0]
        except KeyboardInterrupt:
            process.terminate()
            process.communicate()
            raise
    # A user's filter may have printed too.
    summaries = [line for line in output.splitlines() if line.startswith('{"')]
    if not summaries:
        raise _core.Error(f"{command} ended with status {process.returncode} and no summary")
    return process.returncode, summaries[-1]


def run(command: str, inputs: Sequence[Path], settings: Mapping[str, object], filters: Sequence[Any] = ()) -> Summary:
    texts, names = as_texts(settings), [os.fsdecode(each) for each in inputs]
    if _core.runs_here(command, texts):
        status, text = _core.run(command, names, texts, [each.compiled() for each in filters])
    elif filters:
        import cloudpickle

        with tempfile.NamedTemporaryFile(suffix=".pickle") as file:
            cloudpickle.dump(list(filters), file)
            file.flush()
            status, text = run_apart([sys.executable, "-m", "fccd._rank", file.name], command, names, texts)
    else:
        status, text = run_apart([os.fspath(_core.program())], command, names, texts)
    summary: Summary = json.loads(text)
    if status == LOST:
        warnings.warn(f"{command} is done, but frames were lost or files were skipped", LossWarning, stacklevel=3)
    elif status != 0:
        raise (_core.InputError if status == BAD_INPUT else _core.Error)(summary.get("error", text))
    return summary
