portal_control=${PORTAL_RUN%/*}
portal_name=wf-${portal_control##*/} # The name of each job that this run submits starts with it.
portal_claim=.portal/workflow        # A link to the control folder of the run that has this folder.
portal_dead_after=60
unset PORTAL_RUN OMP_NUM_THREADS

portal_fail() {
    echo "hpcportal: $1" >&2
    exit 1
}

portal_split() { # ARRAY TEXT. Quotes hold words together, and nothing is expanded.
    mapfile -d '' "$1" < <(xargs -r printf '%s\0' <<<"$2")
}

portal_load() {
    local names
    eval "$portal_setup"
    read -ra names <<<"$modules"
    ((!${#names[@]})) || module load "${names[@]}" || portal_fail "these modules did not load: $modules"
    environment=${environment/#\~\//$HOME/}
    if [[ $environment == */* ]]; then
        [[ -d $environment/bin ]] || portal_fail "$environment is not a conda environment or a virtual environment"
        PATH=$(cd -- "$environment/bin" && pwd):$PATH
    elif [[ -n $environment ]]; then
        names=$("${CONDA_EXE:-conda}" shell.bash activate "$environment") || portal_fail "conda has no $environment"
        eval "$names"
    fi
}

# These do nothing where the steps run inside this job.
portal_prepare_executor() { :; }
portal_jobs_of() { :; } # NAME. Prints their ids, and fails if the scheduler does not answer.

# What they make is kept, and must not be made by two jobs at once.
portal_wait_for_jobs_of() { # NAME
    local ids told pause=1
    until ids=$(portal_jobs_of "$1") && [[ -z $ids ]]; do
        [[ $ids == "$told" || -z $ids ]] || echo "hpcportal: waiting for an earlier run's jobs:" $ids >&2
        told=$ids
        sleep $((pause < 60 ? pause++ : pause))
    done
}

portal_beat() { stat -Lc %Y /dev/stdin 2>/dev/null <"$1/alive" || echo 0; } # Opening it makes NFS look afresh.

# A run that was killed could leave no word, but its sign of life grows old. File locks do not span all clusters' nodes.
portal_has_ended() { # CONTROL_FOLDER
    local first
    first=$(portal_beat "$1")
    until grep -qs '^exit ' "$1/exit"; do
        touch -- "$portal_control/alive"
        [[ $(portal_beat "$1") == "$first" ]] || return 1
        (($(portal_beat "$portal_control") - first < portal_dead_after)) || return 0
        sleep 2
    done
}

# Sets portal_last_seen if the run before this one was cut short.
portal_take_folder() {
    local earlier busy="another run of a workflow is using this folder. Wait for its end, or cancel it."
    mkdir -p .portal && touch -- "$portal_control/alive" || exit
    while sleep 10 && kill -0 $$; do touch -- "$portal_control/alive"; done </dev/null >/dev/null 2>&1 &
    portal_heart=$!
    ln -sn -- "$portal_control" "$portal_claim" 2>/dev/null && return
    earlier=$(readlink "$portal_claim") || portal_fail "$busy"
    # A scheduler's requeue finds its own claim. Of several others that want the folder, one takes the marker.
    if [[ $earlier != "$portal_control" && -d $earlier ]]; then
        portal_has_ended "$earlier" || portal_fail "$busy"
        portal_wait_for_jobs_of "wf-${earlier##*/}"
        ln -sn -- "$portal_control" "$earlier/successor" 2>/dev/null || portal_fail "$busy"
    else
        portal_wait_for_jobs_of "wf-${earlier##*/}"
    fi
    portal_last_seen=$(portal_beat "$earlier")
    ln -sfn -- "$portal_control" "$portal_claim"
}

# The portal follows a copy of the engine's errors, or of portal_own_log if that is set.
portal_run_engine() { # COMMAND...
    local code ids copier
    echo "hpcportal: the workflow starts." >>"$portal_control/$portal_log"
    # TERM may be a time limit, after which its jobs should go on. After a cancel, the portal ends them.
    trap 'portal_was_stopped=1; kill -TERM "$portal_engine" 2>/dev/null' TERM
    if [[ -n $portal_own_log ]]; then
        "$@" >&2 &
        portal_engine=$!
        (trap '' TERM && exec tail -n +1 -F --pid="$portal_engine" -- "$portal_own_log") \
            >>"$portal_control/$portal_log" 2>/dev/null &
        copier=$!
    else
        exec 3> >(trap '' TERM INT && exec tee -a -- "$portal_control/$portal_log" >&2)
        "$@" 2>&3 3>&- &
        portal_engine=$!
        exec 3>&-
    fi
    while wait "$portal_engine"; code=$?; kill -0 "$portal_engine" 2>/dev/null; do :; done
    [[ -z $copier ]] || wait "$copier"
    # Otherwise the claim stays, so that the next run clears up after this one.
    if ((code < 128 && !portal_was_stopped)) && ids=$(portal_jobs_of "$portal_name") && [[ -z $ids ]]; then
        rm -f -- "$portal_claim"
    fi
    return $((code ? code : portal_was_stopped))
}

# The engine's log is full of numbers that are no results.
echo "unread 0 stderr" >>"$portal_control/exit"
trap 'pkill -P "$portal_heart" -x sleep 2>/dev/null' EXIT
