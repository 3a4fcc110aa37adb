# The four web applications that come with the portal, and one of the site's own.
clusters:
  - name: gpu
    title: GPU
    host: gpu.example.org
    scheduler: slurm
    stage_root: /stage/{user}
    queues:
      - {name: pequena, max_walltime: 2h}
      - {name: media, max_walltime: 120h}
      - {name: gpuparalela, max_walltime: 120h}
    applications:
      - name: jupyterlab
        description: Notebooks on a compute node.
        queues: [pequena, media, gpuparalela]
        max_walltime: 12h
        web: {preset: jupyterlab, idle_timeout: 2h}
      - name: vscode
        description: An editor on a compute node.
        queues: [pequena, media]
        web: {preset: vscode, idle_timeout: 2h}
      - name: tensorboard
        description: The curves of a training run.
        queues: [pequena]
        web: {preset: tensorboard, idle_timeout: 30m}
      - name: desktop
        description: For programs with windows.
        queues: [pequena, gpuparalela]
        web: {preset: desktop, idle_timeout: 2h}
      - name: folder
        description: A folder of reports, as a web site.
        queues: [pequena]
        web: {command: "python3 -m http.server --bind $PORTAL_APP_HOST $PORTAL_APP_PORT"}
