# What a job uses on this node, looked at less and less often. A line of the use file has the seconds since the start,
# the CPU seconds so far, kB of memory, the node's CPUs if the scheduler says, and then the GPUs' percent and MB.
portal_processes() { # PID
    {
        find /proc -mindepth 1 -maxdepth 1 -user "$EUID" -name '[0-9]*' -printf '%p/environ\0' | xargs -0 grep -lsxzF "PORTAL_RUN=$portal_use_file"
        printf '%s\0' /proc/[0-9]*/stat | xargs -0 cat
    } | LC_ALL=C awk -v top="$1" -v ticks="$portal_ticks" -v page="$portal_page" '
        /^\/proc\// { split($0, path, "/"); marked[path[3]]; next }
        { pid = $1; sub(/.*\) /, ""); parent[pid] = $2; cpu[pid] = $12 + $13 + $14 + $15; size[pid] = $22 }
        END {
            for (pid in size) {
                for (up = pid; up > 1 && up != top && !(up in marked); up = parent[up]);
                if (up > 1) { time += cpu[pid]; if (pid != top) pages += size[pid] }
            }
            printf "%.2f %.0f", time / ticks, pages * page / 1024
        }'
}
portal_cards() {
    timeout 10 nvidia-smi ${CUDA_VISIBLE_DEVICES:+-i "$CUDA_VISIBLE_DEVICES"} --query-gpu=utilization.gpu,memory.used --format=csv,noheader,nounits |
        LC_ALL=C awk -F', ' '/^[0-9]+, [0-9]+$/ { n++; busy += $1; used += $2 } END { if (n) printf "%.0f %.0f", busy / n, used }'
}
portal_measure() { # PID
    trap '' USR1 USR2 XCPU
    local pause peak now began=$SECONDS portal_ticks portal_page
    for ((pause = 1, peak = 0; ; pause += pause < 60 ? pause / 4 + 1 : 0)); do
        sleep $pause && kill -0 "$1" || exit
        : "${portal_ticks:=$(getconf CLK_TCK)}" "${portal_page:=$(getconf PAGESIZE)}"
        now=$(portal_processes "$1") && kill -0 "$1" || exit
        echo "$((SECONDS - began)) $now ${portal_cpus:-0} $( ((portal_gpus)) && portal_cards)" >>"$portal_use_file"
        ((${now#* } <= peak + peak / 50)) || portal_note memory $((peak = ${now#* }))
    done
}
