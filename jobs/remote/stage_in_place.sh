# Adds only the hidden snapshot of the script and the control folder, from the tar on standard input.
export LC_ALL=C
cd -- "$root" || exit
[[ -d .portal/$token ]] || tar --extract --touch --no-same-owner --no-same-permissions --file=- || exit
[[ -d .portal/$token ]] || exit "$cut_short" # It is the archive's last entry.
