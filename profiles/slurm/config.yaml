# snakemake --profile profiles/slurm --cores 16 --config preset=paper ffhq=PATH 'runtime={gpus: 8}'
# runtime.gpus is the most GPUs to hold at once. Add --slurm-partition or --slurm-account if your cluster needs them.
executor: slurm
jobs: 32
latency-wait: 60
retries: 2 # training resumes from its checkpoint, so a job that meets the time limit goes on in the next
default-resources:
  mem_mb: 24000
  runtime: 2880
