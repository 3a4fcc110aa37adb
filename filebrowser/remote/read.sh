# Prints `size start count version path`, a NUL, then the bytes. A negative start counts from the end.
version=$(version_of "$path") || exit
[[ -f $path ]] || fail 'Not a regular file'
exec <"$path" || exit
size=${version%%-*}
[[ -z $if_version || $if_version == "$version" ]] || start=0 count=$size
((start >= 0)) || start=$((size + start > 0 ? size + start : 0))
count=$((start >= size ? 0 : count < size - start ? count : size - start))
printf '%s\0' "$size $start $count $version $path"
((count == 0)) || dd iflag=skip_bytes,count_bytes skip=$start count=$count bs=256K status=none
