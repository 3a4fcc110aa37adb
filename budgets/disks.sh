# The file system of $folder, and then each quota on it, after a line that says whose it is and what printed it.
export LC_ALL=C PATH=$PATH:/usr/lpp/mmfs/bin
until timeout 5 test -e "$folder"; do # A stage root is made with the first job.
    [ $? = 1 ] && [ "$folder" != / ] || exit 1
    folder=$(dirname -- "$folder")
done
space=$(timeout 5 df -PkT -- "$folder") || exit
space=${space#*$'\n'}
printf '%s\n' "$space"
read -r device type _ _ _ _ mount <<<"$space"
me=$(id -u) group=$(stat -Lc %g -- "$folder")

ask() {
    printf '\n== %s %s\n' "$1" "$2"
    shift
    timeout 5 "$@" 2>/dev/null </dev/null
}

case $type in
lustre)
    ask user lfs quota -q -u "$me" "$mount"
    ask group lfs quota -q -g "$group" "$mount"
    read -r project _ <<<"$(timeout 5 lfs project -d "$folder" 2>/dev/null)"
    [ "${project:-0}" = 0 ] || ask project lfs quota -q -p "$project" "$mount"
    ;;
gpfs)
    device=${device##*/}
    fileset=$(timeout 5 mmlsattr -L "$folder" 2>/dev/null | sed -n 's/^fileset name: *//p')
    printf 'fileset %s\n' "$fileset"
    ask user mmlsquota -Y -u "$me" "$device"
    ask group mmlsquota -Y -g "$group" "$device"
    [ -z "$fileset" ] || ask project mmlsquota -Y -j "$fileset" "$device"
    ;;
beegfs)
    ask user beegfs-ctl --getquota --csv "--mount=$mount" --uid "$me"
    ask group beegfs-ctl --getquota --csv "--mount=$mount" --gid "$group"
    ;;
*)
    ask user quota -vwp "--filesystem=$mount" -u "$me"
    ask group quota -vwp "--filesystem=$mount" -g "$group"
    ;;
esac
exit 0 # quota fails for a user who is over theirs.
