"""The flows as deployments run them: `nightdesk.deployments.entrypoints.run_queue`, and so on.

Each is imported only when it is asked for, so that a run loads one job and not all of them.
"""

import logging
from importlib import import_module
from typing import Any

from prefect import Flow
from prefect.runtime import flow_run

from nightdesk.flows.deployed import as_deployed
from nightdesk.flows.schedule import collapsing_missed_runs
from nightdesk.server.catalog import DEPLOYMENTS, Deployment


def load(deployment: Deployment) -> Flow[..., Any]:
    flow: Flow[..., Any] = getattr(import_module(f"nightdesk.flows.{deployment.module}"), deployment.function)
    flow = as_deployed(flow, job=deployment.module)
    return collapsing_missed_runs(flow) if deployment.schedule else flow


def __getattr__(name: str) -> Flow[..., Any]:
    for deployment in DEPLOYMENTS:
        if deployment.function == name:
            if flow_run.id:  # a run forwards our log to Prefect's, which the worker prints. Once is enough.
                logging.getLogger("nightdesk").propagate = False
            return load(deployment)
    raise AttributeError(name)
