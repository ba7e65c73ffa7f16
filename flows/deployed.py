"""What a flow needs when a deployment runs it: a form to start it from, and nobody at a terminal to see it fail."""

import copy
import functools
import inspect
import os
import re
from contextlib import suppress
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from prefect import Flow
from prefect.states import Failed
from pydantic.experimental.missing_sentinel import MISSING

from nightdesk.blocks.budget import Budget
from nightdesk.engine.request import Result
from nightdesk.errors import NightdeskError
from nightdesk.ledger.investigations import Investigations
from nightdesk.settings.project import load_project
from nightdesk.tasks.artifacts import best_effort
from nightdesk.text import digest, one_line


def as_deployed(flow: Flow[..., Any], job: str) -> Flow[..., Any]:
    """The same flow with a plain form. An error of ours ends it in one sentence, which the digest will repeat."""
    signature = inspect.signature(flow.fn)

    @functools.wraps(flow.fn)
    async def run(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        try:
            return await flow.fn(*args, **kwargs)
        except NightdeskError as error:
            subject = one_line(given.get("question") or given.get("query") or "", 300) or flow.name
            result = Result.of(error)
            result.message = _in_the_forms_terms(result.message, given["project"], signature)
            _record_failure(given["project"], job, subject, result)
            return Failed(message=result.message, data=error)
        finally:
            # Also after a cancel, or the block would go on showing money that is held no longer.
            with best_effort("show today's spend"), suppress(NightdeskError):
                await Budget.show_spend(load_project(given["project"]))

    deployed = copy.copy(flow)
    deployed.fn = run
    fields = [_as_form_field(parameter) for parameter in signature.parameters.values()]
    vars(deployed)["__signature__"] = signature.replace(parameters=fields)  # what Prefect builds the form from
    return deployed


def _in_the_forms_terms(message: str, root: str, signature: inspect.Signature) -> str:
    """With the form's fields in place of the command's flags, and paths from the project."""

    def field(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return f"`{name}`" if name in signature.parameters else flag[0]

    return re.sub(r"(?<![\w`-])--([a-z-]+)", field, message).replace(f" {root}{os.sep}", " ")


def _record_failure(root: str, job: str, subject: str, result: Result) -> None:
    with suppress(NightdeskError):  # with no project or no ledger, the run's state is the only record
        records = Investigations(load_project(root))
        record = records.begin(digest(root, job, subject, "never began", length=32), job, subject)
        records.end(record, result.status, result.model_dump(mode="json"))


def _as_form_field(parameter: inspect.Parameter) -> inspect.Parameter:
    """An optional parameter as an empty field. The form would show a default of None as `Property is type "None"`."""
    if parameter.default is not None or get_origin(parameter.annotation) is not Annotated:
        return parameter
    optional, *notes = get_args(parameter.annotation)
    kind, *others = (each for each in get_args(optional) if each is not NoneType)
    if others or get_origin(kind) is Literal:  # Prefect lets a null through for a plain type, but not for these
        return parameter.replace(default=MISSING)
    return parameter.replace(default=MISSING, annotation=Annotated[(kind, *notes)])
