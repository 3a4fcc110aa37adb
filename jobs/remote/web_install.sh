# Python would import from the folder that it is started in.
cd / || exit
exec >&2 # The card shows the errors, and venv prints its own as output.
if ((${#portal_conda[@]})); then
    portal_each=$(type -P micromamba || type -P mamba || type -P conda) ||
        portal_fail bad_environment "installing it takes conda, mamba or micromamba: name a module that has one"
    exec "$portal_each" create --yes --override-channels --channel conda-forge --prefix "$portal_copy" "${portal_conda[@]}"
fi
if [[ -n $portal_copy ]]; then
    # Debian's Python may have pip, and yet be unable to put one in.
    python3 -m venv --system-site-packages "$portal_copy" ||
        python3 -m venv --system-site-packages --without-pip "$portal_copy" || exit
    PATH=$portal_copy/bin:$PATH
fi
python3 -m pip install "${portal_pip[@]}" || exit
# pip takes a copy in the Python underneath to be enough, and then puts no command here.
[[ -x $(dirname "$(type -P python3)")/${portal_programs[0]} ]] ||
    exec python3 -m pip install --ignore-installed --no-deps "${portal_pip[0]}"
