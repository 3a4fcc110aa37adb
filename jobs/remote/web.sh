portal_fail() { # CAUSE MESSAGE
    echo "hpcportal: $2" >&2
    for portal_each in "${portal_exit_codes[@]}"; do [[ $portal_each != "$1"=* ]] || exit "${portal_each#*=}"; done
}

portal_activate() {
    local conda
    if [[ -f $environment/pyvenv.cfg ]]; then
        . "$environment/bin/activate"
        return
    fi
    for conda in "$environment/bin/conda" "${environment%/envs/*}/bin/conda" "$CONDA_EXE" "$(type -P conda)"; do
        [[ -x $conda ]] || continue
        conda=$("$conda" shell.bash activate "$environment") && eval "$conda"
        return
    done
    [[ $environment == /* ]] || environment=~/.conda/envs/$environment
    [[ -d $environment/conda-meta ]] && export CONDA_PREFIX=$environment PATH=$environment/bin:$PATH
}

if [[ -z $portal_container ]]; then
    eval "$portal_setup"
    if [[ -n $modules ]]; then
        read -ra portal_modules <<<"$modules"
        module load "${portal_modules[@]}" || portal_fail bad_environment "these modules did not load: $modules"
    fi
    [[ -z $folder ]] || cd -- "$folder" || portal_fail bad_folder "$folder cannot be entered"
    if [[ -f $environment || -d $environment/.singularity.d ]]; then
        [[ -n $PORTAL_APP_DIR ]] || portal_fail bad_environment "nothing can be installed in a container"
        portal_container=$(type -P apptainer || type -P singularity) ||
            portal_fail bad_environment "$environment is a container, and there is no apptainer or singularity"
        export portal_container
        cp -- "$0" "$PORTAL_APP_DIR/script" || exit
        exec "$portal_container" exec --bind "$PORTAL_APP_DIR" --bind "$PWD" --pwd "$PWD" "$environment" \
            bash "$PORTAL_APP_DIR/script"
    fi
    [[ -z $environment ]] || portal_activate ||
        portal_fail bad_environment "$environment is not a conda environment, a virtual environment or a container"
fi

# Where the portal installs it. One that needs Python has a copy for each set of modules, and none for an environment.
portal_copy=~/.local/share/hpcportal/$portal_preset
if ((${#portal_pip[@]})); then
    portal_copy+=${modules:+-${modules//[^A-Za-z0-9.]/-}}
    [[ -z $environment ]] || portal_copy=
fi
