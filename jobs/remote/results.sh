# Prints what is new in the files of a job's runs, within a budget. The tab-separated lines of `runs` have: the index or
# "-", when it ended or 0, offset and line in its output, in its errors and in its use file, and the stamps of its
# JSON and CSV files. A run that is only there to show which logs are shared has no more than its index.
export LC_ALL=C control default_stdout default_stderr keywords placeholder
renice 10 "$BASHPID" >/dev/null 2>&1

# Each of a run's logs, from its exit file: R, index, source, has ended, offset, line, where the run began, path.
locate='
function filled(path, key, at) {
    while (at = index(path, ENVIRON["placeholder"])) path = substr(path, 1, at - 1) key substr(path, at + length(ENVIRON["placeholder"]))
    return path
}
BEGIN { FS = OFS = "\t" }
{
    suffix = $1 == "-" ? "" : "." $1; file = ENVIRON["control"] "/exit" suffix
    split("", note); note["stdout"] = filled(ENVIRON["default_stdout"], $1); note["stderr"] = filled(ENVIRON["default_stderr"], $1)
    while (ENVIRON["control"] != "" && (getline text <file) > 0) {
        word = substr(text, 1, index(text, " ") - 1); sub(/^[^ ]* [^ ]* /, "", text); note[word] = text
    }
    close(file)
    if (NF > 1) print "W", $1, $9, $10, $2
    if ("exit" in note) print "E", $1, "", "", "", "", "", file
    if ("stdout-to" in note) print "T", $1, "stdout", note["stdout-to"]
    if ("stderr-to" in note) print "T", $1, "stderr", note["stderr-to"]
    print "R", $1, "stdout", $2, $3, $4, note["stdout-from"] + 0, note["stdout"]
    if (note["stderr"] != note["stdout"] && !("unread" in note)) print "R", $1, "stderr", $2, $5, $6, note["stderr-from"] + 0, note["stderr"]
    if (NF > 1 && ENVIRON["control"] != "") print "R", $1, "use", 0, $7, $8, 0, ENVIRON["control"] "/use" suffix
}'

# Lines that print the same names are alike. Of those, an even sample and the last are enough.
read='
function after_tabs(text, n) { while (n--) text = substr(text, index(text, "\t") + 1); return text }
function say(text) { print text; room -= length(text) + 1 }
function put_off(key, bytes) { left += bytes; print "U\t" key }
function shape_of(text, n, i, part, shape) {
    for (i = 1; i <= keyword_count; i++) if (index(text, keyword[i])) { gsub(/[-+.0-9 ]+/, " ", text); return text }
    n = split(text, part, /[=:]/)
    for (i = 1; i < n; i++)
        if (part[i + 1] ~ /^ *["\047]?([-+]?([.0-9]|[nN]a[nN]|NAN|[iI]nf|INF)|tensor\(|np\.)/ && match(part[i], /([A-Za-z][-A-Za-z0-9]* )*[^-+.,; 0-9][^,; ]* *$/))
            shape = shape "=" substr(part[i], RSTART)
    return shape != "" && match(text, /([Tt](rain|est)|[Vv]al|[Ee]val|[Dd]ev|TRAIN|TEST|VAL|EVAL|DEV)[ A-Za-z]*[]:]/) ? substr(text, RSTART, RLENGTH) shape : shape
}
function note(shape, text, k) {
    if (!(shape in seen)) { if (++shapes > 200) flush(); stride[shape] = 1 }
    last[shape] = text
    if (seen[shape]++ % stride[shape]) return
    keep[shape, ++kept[shape]] = text
    if (kept[shape] < 2 * points) return
    for (k = 1; k <= points; k++) keep[shape, k] = keep[shape, 2 * k - 1]
    kept[shape] = points; stride[shape] *= 2
}
function flush(shape, k) {
    for (shape in seen) {
        for (k = 1; k <= kept[shape]; k++) say(keep[shape, k])
        if (last[shape] != keep[shape, kept[shape]]) say(last[shape])
    }
    split("", seen); split("", kept); split("", keep); split("", last); split("", stride); shapes = 0
}
function piece(path, offset, count) {
    gsub(/\047/, "\047\"\047\"\047", path)
    return sprintf("tail -c +%.0f -- \047%s\047 | head -c %.0f", offset + 1, path, count)
}
function is_still_its_own(key, source, path, end, command, sum) {
    if (!(key in ended) || time[path] <= ended[key]) return 1
    if (!((key, source) in ends_with)) return time[path] < ended[key] + 600
    split(ends_with[key, source], end, " ")
    command = piece(path, end[1] - end[3], end[3]) " | cksum"; command | getline sum; close(command)
    size[path] = end[1] + 0
    return sum == end[2] " " end[3]
}
function read_log(key, source, has_ended, offset, line, from, path, total, end, is_fresh, command, at, after, text, shape, is_quoted) {
    total = size[path]
    if (is_fresh = offset < 0 || offset > total) { offset = from <= total ? from : 0; line = 0 }
    if (offset == total && !is_fresh) return
    if (budget < 2 ^ 20 || room <= 0) return put_off(key, total - offset + 1)
    end = total - offset > budget ? offset + budget : total
    if (offset > 2 ^ 16 || end < total) { command = piece(path, offset, end - offset); budget -= 2 ^ 15 }
    else {
        # Skipping a little is cheaper than starting two processes.
        for (at = 0; at < offset && (getline text <path) > 0; ) at += length(text) + 1
        if (at != offset) { close(path); command = piece(path, offset, end - offset) }
        budget -= offset / 16
    }
    for (at = offset; at < end && room > 0 && (command ? (command | getline text) : (getline text <path)) > 0; at = after) {
        after = at + length(text) + 1
        if (after > end && end < total && at == offset) { at = end; break }
        if (after > end && !(has_ended && after == total + 1)) break
        if (after > end) after = end
        line++
        if (source == "use") { say("L\t" line "\t" text); continue }
        if (index(text, "\r")) { if (length(text) > 2 * width) text = substr(text, length(text) - width); sub(/\r+$/, "", text); sub(/^.*\r/, "", text) }
        if (length(text) > width) { text = substr(text, 1, width); sub(/[^ ,]*$/, "", text) }
        if (index(text, "\033")) gsub(/\033\[[0-9;?]*[A-Za-z]/, "", text)
        # Python quotes a line of source under the place of a traceback or a warning.
        if (!(is_quoted && text ~ /^  /) && (shape = shape_of(text)) != "") note(shape, "L\t" line "\t" text)
        is_quoted = text ~ /^ +File "|Warning: / || (is_quoted && text ~ /^    /)
    }
    close(command ? command : path); flush(); budget -= end - offset
    if (at < total && (end < total || room <= 0)) put_off(key, total - at)
    say(sprintf("F\t%s\t%s\t%d\t%.0f\t%.0f\t%s", key, source, is_fresh, at, line, path))
}
function read_file(path, name, kind, key, stamp, text) {
    name = substr(path, length(ENVIRON["folder"]) + 2); kind = name ~ /json$/ ? "json" : "csv"
    key = name ~ /^results\.[a-z]+$/ ? "-" : match(name, /[0-9]+/) ? sprintf("%.0f", substr(name, RSTART, RLENGTH)) : ""
    if (name !~ /^(results([._-][0-9]+)?|[0-9]+\/results)\.(json|csv)$/ || (key, kind) in done) return
    if (time[path] < began || (key in ended && time[path] > ended[key]) || ("-" in ended && time[path] > ended["-"])) return
    if (!((key, kind) in known)) return is_array && say("X\t" key "\t" kind "\tunasked\t" path)
    done[key, kind]
    # Once more after an end, when more is known of who wrote it.
    if ((stamp = version[path] "@" size[path] "@" (key == "-" ? over + 0 : key in is_over)) == known[key, kind]) return
    if (room <= 0) return put_off(key, size[path] + 1)
    if (size[path] > largest) return say("X\t" key "\t" kind "\ttoo_large\t" path)
    while ((getline text <path) > 0) say("L\t0\t" text)
    close(path); say("F\t" key "\t" kind "\t1\t" stamp "\t0\t" path)
}
BEGIN { FS = "\t"; keyword_count = split(ENVIRON["keywords"], keyword, "\n") }
$1 == "B" { began = $2 + 0 }
$1 ~ /^-/ { path = after_tabs($0, 3); size[path] = $2 + 0; time[path] = $3 + 0; version[path] = $3 }
$1 == "G" { files[++file_count] = after_tabs($0, 1) }
$1 == "T" { ends_with[$2, $3] = $4 }
$1 == "W" { known[$2, "json"] = $3; known[$2, "csv"] = $4; runs++; if ($5) { ended[$2] = $5 + 1; is_over[$2] } }
$1 == "E" && (path = after_tabs($0, 7)) in size { ended[$2] = time[path] }
$1 == "R" && (path = after_tabs($0, 7)) in size {
    if (path in owner && owner[path] != $2) is_shared[path]
    owner[path] = $2; if ($5 != "") logs[++log_count] = $0
}
END {
    for (key in ended) { if ((key, "csv") in known) ends++; if (ended[key] > last_end) last_end = ended[key] }
    for (key in is_over) over++
    if (is_array) { known["-", "json"] = json_stamp; known["-", "csv"] = csv_stamp; if (ends == runs) ended["-"] = last_end }
    for (n = 1; n <= file_count; n++) if (files[n] in size) read_file(files[n])
    for (n = 1; n <= log_count; n++) {
        $0 = logs[n]; path = after_tabs($0, 7)
        if (path in is_shared) say("X\t" $2 "\t" $3 "\tshared\t" path)
        else if (is_still_its_own($2, $3, path)) read_log($2, $3, $4 + 0, $5 + 0, $6 + 0, $7 + 0, path)
        else if ($5 < 0) say("X\t" $2 "\t" $3 "\trewritten\t" path)
    }
    printf "D\t%.0f\n", left
}'

[[ -z $control || -d $control ]] || exit "$no_folder"
records=$(printf '%s\n' "$runs" | awk "$locate") || exit
files=()
if [[ -n $control ]]; then
    noted=$(sed -n 's/^folder [0-9]* //p' "$control/$first_exit_file" 2>/dev/null)
    export folder=${noted:-$folder}
    shopt -s nullglob
    files=("$folder"/results*.{json,csv})
    ((!is_array)) || files+=("$folder"/[0-9]*/results.{json,csv})
fi
{
    [[ -z $control ]] || stat --printf 'B\t%.9Y\n' -- "$control/$marker"
    { printf '%s\n' "$records" | cut -f8-; printf '%s\n' "${files[@]}"; } | grep -a '^/' |
        xargs -rd '\n' stat -L --printf '%A\t%s\t%.9Y\t%n\n' --
    printf 'G\t%s\n' "${files[@]}"
    printf '%s\n' "$records"
} 2>/dev/null | awk -v budget="$budget" -v room="$room" -v points="$points" -v width="$width" -v largest="$largest" \
    -v is_array="$is_array" -v json_stamp="$json_stamp" -v csv_stamp="$csv_stamp" "$read"
