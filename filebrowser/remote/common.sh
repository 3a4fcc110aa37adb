export LC_ALL=C
unset TAR_OPTIONS GZIP
fail() { echo "$1" >&2; exit 1; }
is_there() { [[ -e $1 || -L $1 ]]; }
is_folder() { [[ -d $1 && ! -L $1 ]]; }
version_of() { stat -Lc '%s-%.9Y-%i' -- "$1"; }
