# The page speaks UTF-8, and a login may have no locale at all.
stty iutf8
if [[ $(locale charmap 2>/dev/null) != UTF-8 ]]; then
    language=$(locale -a 2>/dev/null | grep -iEm1 '^(C|en_US)\.utf-?8$') && export LANG=$language
fi
[[ -z $folder ]] || cd -- "$folder"
[[ -n $submit ]] || exec -l "$SHELL"

eval "$prologue" </dev/null
printf '\e[2m$ %s\e[0m\n' "$submit"
