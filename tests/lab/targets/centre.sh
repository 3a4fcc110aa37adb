# A centre of today on Debian 13: an admin node, a login node and three compute nodes.
# Each boots afresh from one image, with the files of centre/root laid over it.
CENTRE_MACHINES=(admin login cn1 cn2 cn3)
CENTRE_DOORS=(plain totp key-totp certificate combined phone optional fips rsa) # In the order of their ports.
CENTRE_PACKAGES=(
    slurmctld slurmd slurmdbd slurm-client munge mariadb-server-core mariadb-client-core
    openssh-server libpam-google-authenticator libpam-python libpam-slurm
    lmod openmpi-bin python3 tcsh catatonit iproute2 netbase procps
    openssl tigervnc-standalone-server xauth openbox xterm xclip x11-utils xfonts-base
)
DAEMONS[centre]="${CENTRE_MACHINES[*]/#/centre-} ${CENTRE_DOORS[*]/#/centre-relay-}"
CENTRE=$STATE/debian13 CENTRE_PORT=$((SSH_PORT + 10))

centre_up() {
    local wanted
    wanted=$({ echo "${USERS[*]} $CENTRE_PORT" && find "$HERE"/targets/centre* -type f | sort | xargs -d '\n' cat; } | cksum)
    if [[ $(state_of centre) != up || $(cat "$RUN/centre.booted" 2>/dev/null) != "$wanted" ]] || ! centre_has_nodes; then
        centre_down
        centre_image
        centre_site
        centre_boot
        echo "$wanted" >"$RUN/centre.booted"
    fi
    quietly centre_on login runuser -u alice -- timeout 120 srun --chdir=/ --nodes=3 true
}

# A machine's processes and mounts end with its first process, and it has nothing to save.
centre_down() {
    local daemon
    rm -f "$RUN/centre.booted"
    for daemon in ${DAEMONS[centre]}; do stop "$daemon" KILL; done
}

# centre_on MACHINE CMD...
centre_on() {
    nsenter --target "$(pid_of "centre-$1")" --net --uts --ipc --pid --mount \
        env -i PATH=/usr/local/sbin:$PATH LC_ALL=$LC_ALL "${@:2}" 9>&-
}

centre_has_nodes() { [[ $(centre_on login sinfo -h -p short -t idle,mixed,allocated -r -o %N 2>&1) == 'cn[1-3]' ]]; }

centre_image() {
    [[ $(cat "$CENTRE/packages" 2>/dev/null) != "${CENTRE_PACKAGES[*]}" ]] || return 0
    need_packages mmdebstrap debian-archive-keyring
    say "installing Debian 13 in $CENTRE/image"
    rm -rf "$CENTRE/packages" "$CENTRE/image"
    mkdir -p "$CENTRE"
    # In a namespace, so that an interrupted run leaves nothing mounted.
    quietly unshare --mount mmdebstrap --variant=essential --include="${CENTRE_PACKAGES[*]}" \
        --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
        --keyring=/usr/share/keyrings/debian-archive-keyring.gpg trixie "$CENTRE/image" http://deb.debian.org/debian
    echo "${CENTRE_PACKAGES[*]}" >"$CENTRE/packages"
}

# The layer over the image: centre/root, and the users and secrets that only this machine knows.
centre_site() {
    local etc=$CENTRE/site/etc file key user
    rm -rf "$CENTRE/site"
    cp -r "$HERE/targets/centre/root" "$CENTRE/site"
    chmod -R u=rwX,go=rX "$CENTRE/site"
    for file in passwd shadow group; do
        cp -p "$CENTRE/image/etc/$file" "$etc"
        getent $file "${USERS[@]}" >>"$etc/$file"
    done
    echo "physics:x:900:$(printf '%s\n' "${USERS[@]}" | grep ^bob | paste -sd,)" >>"$etc/group"
    install -d -m 700 "$etc/totp"
    for user in "${USERS[@]}"; do
        printf '%s\n" TOTP_AUTH\n" WINDOW_SIZE 21\n" DISALLOW_REUSE\n' "$(printf %s "$user-lab-totp-secret" | base32 | tr -d =)" |
            install -m 600 /dev/stdin "$etc/totp/$user"
    done
    for key in host_key user_ca; do
        [[ -e $CENTRE/$key ]] || ssh-keygen -q -t ed25519 -N '' -C centre -f "$CENTRE/$key"
    done
    cp -p "$CENTRE/user_ca.pub" "$etc/ssh"
    for file in '' .pub; do cp -p "$CENTRE/host_key$file" "$etc/ssh/ssh_host_ed25519_key$file"; done
    echo "login,cn? $(cat "$CENTRE/host_key.pub")" >"$etc/ssh/ssh_known_hosts"
}

centre_boot() {
    local machine i
    for machine in "${CENTRE_MACHINES[@]}"; do centre_power_on "$machine"; done
    quietly centre_on admin start-admin "${USERS[@]}"
    quietly centre_on login start-login
    for machine in "${CENTRE_MACHINES[@]:2}"; do quietly centre_on "$machine" start-compute; done
    wait_for 60 "the centre's nodes" centre_has_nodes
    for i in "${!CENTRE_DOORS[@]}"; do
        spawn "centre-relay-${CENTRE_DOORS[i]}" \
            socat "TCP4-LISTEN:$((CENTRE_PORT + i)),bind=127.0.0.1,reuseaddr,fork,nodelay,backlog=128" \
            "EXEC:nsenter --target $(pid_of centre-login) --net socat STDIO TCP4\\:127.0.0.1\\:$((22 + i))\\,nodelay,nofork"
        wait_for 20 "sshd on port $((CENTRE_PORT + i))" ssh-keyscan -t ed25519 -p $((CENTRE_PORT + i)) 127.0.0.1
    done
}

# Starts a machine and plugs it into the bridge, which is inside the admin node and leads nowhere else.
centre_power_on() {
    local name=centre-$1 switch address
    rm -rf "$LOG/$name"
    install -d -m 1777 "$LOG/$name"
    spawn "$name" unshare --net --uts --ipc --mount --pid --fork --kill-child \
        bash "$HERE/targets/centre/boot" "$1" "$CENTRE" "$LOG/$name"
    wait_for 30 "$name to boot" pgrep --parent "$(pid_of "$name")" --exact catatonit
    remember "$name" "$(pgrep --parent "$(pid_of "$name")")"
    switch=(nsenter --target "$(pid_of centre-admin)" --net ip link)
    if [[ $1 == admin ]]; then
        "${switch[@]}" add name eth0 address 02:00:00:00:00:01 type bridge # Or its address changes with its ports.
    else
        "${switch[@]}" add name "$1" up master eth0 type veth peer name eth0 netns "$(pid_of "$name")"
    fi
    address=$(awk -v name="$1" '$2 == name {print $1}' "$CENTRE/site/etc/hosts")
    centre_on "$1" sh -ec "ip link set lo up; ip address add $address/24 dev eth0; ip link set eth0 up"
}
