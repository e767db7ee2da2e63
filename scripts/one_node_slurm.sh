#!/usr/bin/env bash
# Runs a command beside a private one-node SLURM on loopback, then removes the cluster.
# Needs root, and Debian's slurm-wlm and munge. Example:
#   scripts/one_node_slurm.sh snakemake all --profile profiles/slurm --slurm-status-command squeue --config preset=smoke
# It keeps no accounts, so without squeue as the status command Snakemake would wait for ever.
set -euo pipefail

cluster=$(mktemp -d)
chmod 755 "$cluster"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$cluster"' EXIT
export SLURM_CONF=$cluster/slurm.conf

cat >"$SLURM_CONF" <<CONF
ClusterName=upface
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$cluster/munge.socket
SlurmUser=root
StateSaveLocation=$cluster
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=43200
EnforcePartLimits=ALL
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(getconf _NPROCESSORS_ONLN) RealMemory=64000
PartitionName=all Nodes=ALL Default=YES MaxTime=INFINITE
CONF

# Snakemake's jobs call srun without SLURM_CONF, which would then look for a site's cluster.
mkdir "$cluster/bin"
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$cluster/bin/srun"
chmod +x "$cluster/bin/srun"
export PATH=$cluster/bin:$PATH

mungekey --keyfile "$cluster/munge.key"
munged --foreground --force --key-file "$cluster/munge.key" --socket "$cluster/munge.socket" \
  --pid-file "$cluster/munged.pid" --seed-file "$cluster/munged.seed" 2>"$cluster/munged.log" &
sleep 1
slurmctld -D 2>"$cluster/slurmctld.log" &
slurmd -D 2>"$cluster/slurmd.log" &

for _ in $(seq 30); do
  if [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; then
    "$@"
    echo "SLURM completed $(squeue --noheader --states=COMPLETED | wc -l) jobs."
    exit
  fi
  sleep 1
done
tail "$cluster"/*.log >&2
echo "SLURM did not start." >&2
exit 1
