if [[ -n $portal_preset && -n $portal_copy && -x $portal_copy/bin/${portal_programs[0]} ]]; then
    # A kernel's `pip` must be that of its own Python, but conda's other programs must not hide the cluster's.
    if ((${#portal_pip[@]})); then PATH=$portal_copy/bin:$PATH; else PATH=$PATH:$portal_copy/bin; fi
fi
for portal_each in "${portal_programs[@]}"; do
    portal_found=$(type -P "$portal_each") || portal_fail not_installed "$portal_each was not found"
    # Another Python's copy would run the user's code without the packages that they have chosen.
    if [[ -z $portal_copy && -z $portal_container ]]; then
        [[ $portal_found -ef $(dirname "$(type -P python3)")/$portal_each ]] ||
            portal_fail not_installed "$portal_each is not in $environment"
    fi
done
unset portal_container
