# A second Slurm cluster, reached with `-M centre`: three small nodes, a submit plug-in and a hidden partition.
DAEMONS[slurm-centre]="centre-slurmctld centre-c1 centre-c2 centre-c3"
CENTRE=$STATE/centre

slurm_centre_up() {
    local node
    alive slurmdbd || slurm_accounting_up
    install -d -o slurm -g slurm "$CENTRE/controller"
    slurm_centre_config >"$CENTRE/slurm.conf"
    slurm_centre_plug_in >"$CENTRE/job_submit.lua"
    echo CgroupPlugin=cgroup/v1 >"$CENTRE/cgroup.conf"
    [[ -n $(inside sacctmgr -nP show qos long) ]] || quietly inside sacctmgr -i add qos long flags=PartitionTimeLimit
    spawn_inside centre-slurmctld env SLURM_CONF="$CENTRE/slurm.conf" slurmctld -D -i
    for node in c1 c2 c3; do
        mkdir -p "$CENTRE/$node"
        spawn_inside centre-$node env SLURM_CONF="$CENTRE/slurm.conf" slurmd -D -N $node
    done
    wait_for 60 "the second slurmctld" inside sinfo -M centre
    smoke_test 'sbatch -M centre --nodes=3 --output=/dev/null job.sh'
}

slurm_centre_down() {
    local daemon
    if alive centre-slurmctld; then inside env SLURM_CONF="$CENTRE/slurm.conf" scancel -p short,wide,secret || true; fi
    for daemon in ${DAEMONS[slurm-centre]}; do stop "$daemon"; done
}

slurm_centre_config() {
    slurm_config | grep -E '^(Slurm(ctldHost|User|dParameters)|MailProg|Proctrack|Task|Select|DefMem|Return|KillWait|Enforce)'
    cat <<END
ClusterName=centre
SlurmctldPort=6917
StateSaveLocation=$CENTRE/controller
SlurmctldPidFile=$CENTRE/controller/slurmctld.pid
SlurmdSpoolDir=$CENTRE/%n
SlurmdPidFile=$CENTRE/%n/slurmd.pid
SchedulerParameters=batch_sched_delay=0,sched_interval=2,bf_interval=2
FirstJobId=500000
MaxArraySize=101
JobSubmitPlugins=lua
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=$NODE
NodeName=c[1-3] NodeHostname=$NODE Port=[6921-6923] CPUs=8 RealMemory=16384
PartitionName=DEFAULT Nodes=c[1-3] State=UP
PartitionName=short DefaultTime=10 MaxTime=1:00:00 Default=YES
PartitionName=wide DefaultTime=30 MaxTime=48:00:00
PartitionName=secret MaxTime=1:00:00 Hidden=YES AllowGroups=$(printf '%s\n' "${USERS[@]}" | grep ^bob | paste -sd,)
END
}

# A job whose name starts with "routed" is treated as at a site that chooses every job's partition itself.
slurm_centre_plug_in() {
    cat <<'END'
function slurm_job_submit(job, partitions, uid)
    if job.name == "unlucky" then
        slurm.log_user("Your allocation is temporarily used up, try again next month.")
        return slurm.ERROR
    end
    if job.name and job.name:find("^routed") then
        if job.partition then
            slurm.log_user("Do not name a partition.")
            return slurm.ERROR
        end
        job.partition = "wide"
    end
    return slurm.SUCCESS
end

function slurm_job_modify(job, record, partitions, uid)
    return slurm.SUCCESS
end
END
}
