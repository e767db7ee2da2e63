"""Executes one jupytext notebook on the published results."""

from pathlib import Path

import jupytext
import nbformat
import torch
from nbclient import NotebookClient

from upface.files import write_text
from upface.pipeline.plan import Plan, Run, notebook_source


def run(plan: Plan, device: torch.device, name: str) -> Run:
    notebook = jupytext.read(notebook_source(name), fmt="py:percent")
    NotebookClient(
        notebook, kernel_name="python3", record_timing=False, resources={"metadata": {"path": Path.cwd()}}
    ).execute()
    output = plan.notebook(name)
    write_text(output / f"{name}.ipynb", nbformat.writes(notebook))
    return output
