#!/bin/sh
# Run the client and the scheduler as a job of their own, which then submits the workers' jobs.
# Submit it with lexiphylo on PATH. The arguments are those of lexiphylo:
#
#   sbatch deploy/slurm/run.sbatch run paper --data data --out runs/paper --workers 64
#
# If this job runs out of time, submit it again: finished work is kept.
#SBATCH --job-name=lexiphylo
#SBATCH --output=lexiphylo-%j.log
#SBATCH --cpus-per-task=1
#SBATCH --mem=8G
#SBATCH --time=2-00:00:00
#SBATCH --signal=B:TERM@120

exec lexiphylo "$@" --set cluster.kind=slurm
