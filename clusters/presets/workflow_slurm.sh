portal_jobs_of() {
    local listed
    listed=$(squeue -h -a -u "$(id -u)" -o '%F %j') || return
    awk -v name="$1_" 'index($2, name) == 1 && !seen[$1]++ { print $1 }' <<<"$listed"
}

# The steps get this job's queue, account and QOS, and none of the variables that describe its allocation.
portal_prepare_executor() {
    local name
    portal_queue=$SLURM_JOB_PARTITION portal_account=$SLURM_JOB_ACCOUNT
    [[ -z $SLURM_JOB_QOS ]] || export SBATCH_QOS=$SLURM_JOB_QOS
    [[ $TMPDIR != *"$SLURM_JOB_ID"* ]] || unset TMPDIR
    for name in ${!SLURM_@}; do [[ $name == SLURM_CONF* ]] || unset "$name"; done
    unset ${!SQUEUE_@} ${!SACCT_@} SBATCH_WAIT SBATCH_CLUSTERS SBATCH_ARRAY_INX CUDA_VISIBLE_DEVICES
    [[ -z $portal_cluster ]] || export SLURM_CLUSTERS=$portal_cluster
}
