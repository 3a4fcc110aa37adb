# Until its input closes: prints the logbook's last line when that changes, and "output" when the output does.
# Files are opened anew each time, which makes NFS ask its server. Only the look at the output starts a process.
noted= size=none quiet=0
echo
while :; do
    text=
    IFS= read -rN "$logbook_bytes" text 2>/dev/null <"$logbook"
    text=${text%$'\n'}
    [[ $text == "$noted" ]] || { noted=$text; echo "${text##*$'\n'}"; }
    if [[ -n $usual_path ]] && ((quiet++ < 15 || quiet % 5 == 0)); then
        path=$usual_path now=
        eval "$locate"
        [[ ! -f $path ]] || now=$(exec stat -c '%s %Y' - 2>/dev/null <"$path")
        [[ $now == "$size" ]] || { size=$now quiet=0; echo output; }
    fi
    read -rt 1 _
    (($? > 128)) || exit 0
done
