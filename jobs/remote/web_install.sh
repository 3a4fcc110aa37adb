if ((${#portal_conda[@]})); then
    portal_each=$(type -P micromamba || type -P mamba || type -P conda) ||
        portal_fail bad_environment "installing it takes conda, mamba or micromamba: name a module that has one"
    exec "$portal_each" create --yes --override-channels --channel conda-forge --prefix "$portal_copy" "${portal_conda[@]}"
fi
if [[ -n $portal_copy ]]; then
    python3 -m venv --system-site-packages "$portal_copy" || exit
    PATH=$portal_copy/bin:$PATH
fi
python3 -m pip install "${portal_pip[@]}" || exit
# pip takes a copy in the Python underneath to be enough, and then puts no command here.
[[ -x $(dirname "$(type -P python3)")/${portal_programs[0]} ]] ||
    exec python3 -m pip install --ignore-installed --no-deps "${portal_pip[0]}"
