portal_load
type -P nextflow >/dev/null || portal_fail "nextflow was not found. Name a module or an environment that has it."
portal_prepare_executor
portal_split portal_config "$config"
portal_split portal_options "$options"

portal_parameters=()
for portal_each in "${portal_config[@]}"; do
    [[ $portal_each == ?*=* ]] || portal_fail "write each parameter as NAME=VALUE, unlike $portal_each"
    portal_parameters+=("--${portal_each%%=*}" "${portal_each#*=}")
done

{
    case $portal_scheduler in
    slurm)
        echo "process.executor = 'slurm'"
        [[ -z $portal_account ]] || echo "executor.account = '$portal_account'"
        ;;
    gridengine)
        echo "process.executor = 'sge'"
        [[ -z $portal_single_node_pe ]] || echo "process.penv = '$portal_single_node_pe'"
        ;;
    *)
        echo "process.executor = 'local'"
        echo "executor.cpus = ${portal_cpus:-1}"
        ;;
    esac
    if [[ -n $portal_scheduler ]]; then
        echo "process.queue = '$portal_queue'"
        echo "executor.queueSize = $jobs"
        echo "executor.jobName = { '${portal_name}_step' }"
    fi
} >"$portal_control/nextflow.config"

portal_take_folder
portal_own_log=$portal_control/nextflow.$(date +%s).log # A new name after a requeue, since Nextflow renames an old log.
portal_run_engine nextflow -log "$portal_own_log" -c "$portal_control/nextflow.config" run "$workflow" \
    -resume -ansi-log false "${portal_options[@]}" "${portal_parameters[@]}"
