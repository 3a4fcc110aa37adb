enter() { [[ -O $holder && ! -L $holder ]] && cd -- "$holder"; }
# The process that a file names, unless another has its id by now.
process() { local id; read -r id 2>/dev/null <"$1" && [[ /proc/$id/cwd -ef . ]] && echo "$id"; }
