portal_load
type -P snakemake >/dev/null || portal_fail "snakemake was not found. Name a module or an environment that has it."
portal_prepare_executor
portal_split portal_targets "$targets"
portal_split portal_config "$config"
portal_split portal_options "$options"

portal_flags=(--snakefile "$workflow" --rerun-incomplete --nocolor)
((!${#portal_config[@]})) || portal_flags+=(--config "${portal_config[@]}")
case $portal_scheduler in
slurm)
    portal_flags+=(--executor slurm --slurm-jobname-prefix "$portal_name" --slurm-keep-successful-logs)
    # As a profile, so that the workflow's own profile outranks it.
    if [[ -z $SNAKEMAKE_PROFILE ]]; then
        mkdir -p -- "$portal_control/profile"
        {
            echo "default-resources:"
            echo "  - slurm_partition='$portal_queue'"
            [[ -z $portal_account ]] || echo "  - slurm_account='$portal_account'"
        } >"$portal_control/profile/config.yaml"
        portal_flags+=(--profile "$portal_control/profile")
    fi
    ;;
gridengine)
    portal_flags+=(--executor cluster-generic)
    portal_flags+=(--cluster-generic-submit-cmd 'bash "$PORTAL_EXECUTOR" submit')
    portal_flags+=(--cluster-generic-status-cmd 'bash "$PORTAL_EXECUTOR" status' --cluster-generic-cancel-cmd qdel)
    ;;
esac
if [[ -n $portal_scheduler ]]; then
    portal_flags+=(--jobs "$jobs" --local-cores "${portal_cpus:-1}" --latency-wait 60)
else
    portal_flags+=(--executor local --cores "${portal_cpus:-1}")
fi
portal_flags+=("${portal_options[@]}")

portal_take_folder
# A lock that is newer than the last run's last sign of life is that of a Snakemake that was started from a shell.
if [[ -n $portal_last_seen && -n $(find .snakemake/locks -type f 2>/dev/null) ]]; then
    [[ -n $(find .snakemake/locks -type f -newermt "@$((portal_last_seen + 30))") ]] ||
        snakemake "${portal_flags[@]}" --unlock -- "${portal_targets[@]}" >&2 || exit
fi
portal_run_engine snakemake "${portal_flags[@]}" -- "${portal_targets[@]}"
