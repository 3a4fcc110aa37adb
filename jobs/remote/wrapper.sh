# Only one copy of a submission may run: the one whose id is in the marker.
ln -sn "$portal_id" "$portal_marker" 2>/dev/null
if [[ $(readlink "$portal_marker") != "$portal_id" ]]; then
    echo "hpcportal: job $portal_id does not hold $portal_marker, so it stops here." >&2
    exit 1
fi

portal_epoch=$(($(date +%s) - SECONDS))
portal_note() { echo "$1 $((portal_epoch + SECONDS)) ${2-}" >>"$portal_exit_file"; }
: >"$portal_exit_file"
portal_log() (
    [[ -n $portal_logbook && ! -L $portal_logbook && (-O $portal_logbook || ! -e $portal_logbook) ]] || exit
    [[ -d ${portal_logbook%/*} ]] || mkdir -p -- "${portal_logbook%/*}"
    umask 077
    ! IFS= read -rN "$portal_logbook_bytes" _ <"$portal_logbook" || : >|"$portal_logbook"
    echo "$portal_id $portal_task_number $1 $((portal_epoch + SECONDS))" >>"$portal_logbook"
) 2>/dev/null
portal_end() {
    portal_log ended
    exit "$1"
}

# Schedulers start a dependant after a failure too, so it looks for itself.
portal_has_completed() { # CONTROL_FOLDER TASK_COUNT --exclude=FILE...
    local tries
    for ((tries = 0; tries < 30; tries++)); do
        grep -rqsE --include='exit*' "${@:3}" '^(signal|skipped|exit [0-9]+ [1-9])' "$1" && return 1
        (($(grep -rlsE --include='exit*' "${@:3}" '^exit [0-9]+ 0$' "$1" | wc -l) >= $2)) && return 0
        sleep 2 # NFS can show a file late.
    done
    return 1
}
if ! portal_dependencies_met; then
    portal_note skipped
    portal_end 1
fi
portal_note started "$HOSTNAME"
portal_log started

portal_open_outputs() {
    cd -- "$portal_folder" && mkdir -p -- "$portal_start" && cd -- "$portal_start" || return
    [[ $portal_stdout == /* ]] || portal_stdout=$PWD/$portal_stdout
    [[ $portal_stderr == /* ]] || portal_stderr=$PWD/$portal_stderr
    mkdir -p -- "${portal_stdout%/*}/" "${portal_stderr%/*}/" || return
    ((!portal_truncates)) || : >"$portal_stdout" 2>"$portal_stderr"
    # Only what was written before the job first started, so that neither a requeue nor a later task loses any.
    for portal_file in "${portal_replaces[@]}"; do
        portal_file=${!portal_file}
        [[ -f $portal_file && -n $(find "$portal_marker" -maxdepth 0 -newer "$portal_file") ]] && : >"$portal_file"
    done
    # Where this run's lines begin, in files that another job has written to.
    [[ ! -s $portal_stdout ]] || portal_note stdout-from "$(stat -Lc %s -- "$portal_stdout")"
    [[ ! -s $portal_stderr ]] || portal_note stderr-from "$(stat -Lc %s -- "$portal_stderr")"
    exec >>"$portal_stdout" 2>>"$portal_stderr"
}
if ! portal_open_outputs; then
    portal_note exit 1
    portal_end 1
fi
portal_note stdout "$portal_stdout"
portal_note stderr "$portal_stderr"
portal_note folder "$PWD"
[[ -z $portal_kept_script || -e $portal_script ]] || ln -T -- "$portal_kept_script" "$portal_script" 2>/dev/null ||
    { cp -p -- "$portal_kept_script" "$portal_kept_script.$portal_id$portal_task" && mv -T -- "$portal_kept_script.$portal_id$portal_task" "$portal_script"; }

# A login shell's environment, without its greetings.
portal_start=$PWD
for portal_profile in ~/.bash_profile ~/.bash_login ~/.profile /dev/null; do [[ -r $portal_profile ]] && break; done
{
    . /etc/profile
    . "$portal_profile"
} </dev/null >/dev/null 2>&1
set +euC
export -f module ml 2>/dev/null
export PYTHONUNBUFFERED=1 # Or Python's output would show only when the job ends.
[[ -z $portal_threads ]] || export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$portal_threads}
cd -- "$portal_start" && eval "$portal_setup"
set +euC

portal_set_variables() {
    eval "$portal_environment"
    if [[ -n $portal_sweep ]]; then
        portal_row=$(grep -am1 "^$PORTAL_TASK_INDEX " "$portal_sweep") || exit 1
        eval "${portal_row#* }"
    fi
    portal_prepare
}
portal_run() {
    portal_note pid "$BASHPID"
    portal_set_variables
    ((portal_is_continuation)) && [[ -e $portal_goal ]] && exit 0
    export PORTAL_RUN=$portal_use_file # By which the meter knows what srun has started.
    exec "${portal_command[@]}"
}
portal_has_reached_goal() (
    portal_set_variables
    [[ -n $portal_goal && ! -e $portal_goal ]] || exit 0
    echo "hpcportal: $portal_goal does not exist yet, so there is more to do." >&2
    exit 1
)
# A later job may add to a file that the script has named, or write it anew.
portal_note_end() { # STREAM FILE
    [[ ! -f $2 ]] || portal_note "$1-to" "$(stat -Lc %s -- "$2") $(tail -c 256 -- "$2" | cksum)"
}
portal_forward() {
    [[ $1 != TERM ]] || portal_note signal
    kill -s "$1" "$(sed -n 's/^pid [0-9]* //p' "$portal_exit_file")" 2>/dev/null
    [[ $1 != TERM ]] || portal_log ended # A KILL may follow.
}
portal_signals=(HUP INT TERM USR1 USR2 XCPU)
for portal_signal in "${portal_signals[@]}"; do trap "portal_forward $portal_signal" "$portal_signal"; done

# A signal interrupts `wait` and loses the status. So a subshell that no signal ends runs the script in its foreground.
(
    trap : "${portal_signals[@]}"
    (portal_run)
    portal_code=$?
    ((portal_code)) || [[ -z $portal_unfinished ]] || portal_has_reached_goal || portal_code=$portal_unfinished
    times >>"$portal_exit_file"
    ((!portal_names_outputs)) || { portal_note_end stdout "$portal_stdout"; portal_note_end stderr "$portal_stderr"; }
    portal_note exit $portal_code
    exit $portal_code
) <&0 &
portal_runner=$!

portal_measure $portal_runner </dev/null >/dev/null 2>&1 &
portal_meter=$!
disown $portal_meter
while wait $portal_runner; portal_waited=$?; kill -0 $portal_runner 2>/dev/null; do :; done
pkill -P $portal_meter -x sleep 2>/dev/null || kill $portal_meter 2>/dev/null

portal_code=$(sed -n 's/^exit [0-9]* //p' "$portal_exit_file")
[[ " $portal_reserved " != *" ${portal_code:=$portal_waited} "* ]] || portal_end 1
portal_end "$portal_code"
