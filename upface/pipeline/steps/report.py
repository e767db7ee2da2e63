"""One self-contained page: what the paper claims, what this run measured, and whether the claim held."""

import base64
import mimetypes

import jinja2
import torch

from upface.benchmark.results import Results
from upface.files import write_text
from upface.pipeline.plan import REPORT_TEMPLATE, Plan, Run
from upface.pipeline.products import staged


def run(plan: Plan, device: torch.device) -> Run:
    def embedded(name: str) -> str:
        content = base64.b64encode(results.figure(name).read_bytes()).decode()
        return f"data:{mimetypes.guess_type(name)[0]};base64,{content}"

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string(REPORT_TEMPLATE.read_text(encoding="utf-8"))
    with staged(plan) as folder:
        results = Results(folder)
        page = template.render(results=results, embedded=embedded)
    write_text(plan.report / "report.html", page)
    return plan.report
