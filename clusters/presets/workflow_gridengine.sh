portal_jobs_of() {
    local listed
    listed=$(qstat -xml -u "$(id -un)" -s a) || return
    awk -F '[<>]' -v name="$1_" '$2 == "JB_job_number" { id = $3 } $2 == "JB_name" && index($3, name) == 1 { print id }' <<<"$listed"
}

# The engine calls the next two. A step's script has its needs in a comment, as JSON.
portal_submit() { # SCRIPT
    local flags=() threads memory minutes gpus
    need() { sed -n "s/^# properties = .*\"$1\": \([0-9][0-9]*\).*/\1/p" "$2"; }
    threads=$(need threads "$1") memory=$(need mem_mb "$1") minutes=$(need runtime "$1") gpus=$(need gpu "$1")
    ((threads < 2)) || [[ -z $portal_single_node_pe ]] || flags+=(-pe "$portal_single_node_pe" "$threads")
    [[ $portal_memory_per != slot ]] || ((threads < 2 || !memory)) || memory=$(((memory + threads - 1) / threads))
    ((!memory)) || [[ -z $portal_memory_resource ]] || flags+=(-l "$portal_memory_resource=${memory}M")
    ((!gpus)) || [[ -z $portal_gpu_resource ]] || flags+=(-l "$portal_gpu_resource=$gpus")
    ((!minutes)) || flags+=(-l "h_rt=$((minutes * 60))")
    cd -- "$portal_control/steps" || return
    { printf 'bash %q\n' "$1" && echo 'echo $? >"$SGE_O_WORKDIR/$JOB_ID.exit"'; } |
        qsub -terse -V -cwd -j y -o '$JOB_ID.log' -S /bin/bash -b n -sync n -N "${portal_name}_step" \
            -q "$portal_queue" -A "$portal_account" "${flags[@]}"
}

# A job that was killed leaves no exit code. The scheduler is asked about each at most once a minute.
portal_status() { # ID
    local file=$portal_control/steps/$1 is_gone=0
    if [[ ! -s $file.exit && -z $(find "$file.asked" -mmin -1 2>/dev/null) ]]; then
        [[ $(LC_ALL=C qstat -j "$1" 2>&1) != *"do not exist"* ]] || { [[ -e $file.gone ]] && is_gone=1; touch -- "$file.gone"; }
        touch -- "$file.asked"
    fi
    if [[ -s $file.exit ]]; then
        [[ $(<"$file.exit") == 0 ]] && echo success || echo failed
    else
        ((is_gone)) && echo failed || echo running
    fi
}

portal_prepare_executor() {
    portal_queue=$QUEUE portal_account=${SGE_ACCOUNT:-sge}
    mkdir -p -- "$portal_control/steps" || exit
    {
        declare -p portal_{control,name,queue,account,single_node_pe,memory_resource,memory_per,gpu_resource}
        declare -f portal_submit portal_status
        echo '"portal_$1" "$2"'
    } >"$portal_control/executor"
    export PORTAL_EXECUTOR=$portal_control/executor
}
