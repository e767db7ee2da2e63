import os
import re
import shutil

import pandas as pd
import pytest
from support.commands import ROOT, run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("slurmctld") or os.geteuid() != 0, reason="needs root, slurm-wlm and munge"),
]


def test_the_smoke_preset_through_slurm(tmp_path):
    run("upface", "init", tmp_path)
    command = "snakemake all --profile profiles/slurm --cores 2 --slurm-init-seconds-before-status-checks 3"
    command += " --slurm-status-command squeue --config preset=smoke"
    output = run(ROOT / "scripts/one_node_slurm.sh", *command.split(), cwd=tmp_path)
    assert int(re.search(r"SLURM completed (\d+) jobs", output)[1]) >= 30
    assert pd.read_csv(tmp_path / "results/table3.csv")["edit_error"].notna().all()
    assert (tmp_path / "results/report.html").exists()
