"""Executes one jupytext notebook on the run's results."""

import jupytext
import nbformat
import torch
from nbclient import NotebookClient

from upface.files import write_text
from upface.pipeline.plan import Plan, Run, notebook_source
from upface.pipeline.products import staged


def run(plan: Plan, device: torch.device, name: str) -> Run:
    notebook = jupytext.read(notebook_source(name), fmt="py:percent")
    with staged(plan) as folder:
        resources = {"metadata": {"path": folder}}
        NotebookClient(notebook, kernel_name="python3", record_timing=False, resources=resources).execute()
    output = plan.notebook(name)
    write_text(output / f"{name}.ipynb", nbformat.writes(notebook))
    return output
