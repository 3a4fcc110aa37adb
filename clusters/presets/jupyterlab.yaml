title: JupyterLab
programs: [jupyter-lab]
folder: "~"
pip: [jupyterlab]
file_url: /lab/tree/{relative}
folder_url: /lab/tree/{relative}
suffixes: [.ipynb]
chatty_pages: /(lab|doc)(/?|/(tree|workspaces)/.*)
busy_path: /api/kernels
busy_text: '"execution_state": "busy"'
command: |
  # Kernels get sockets too. On TCP, anyone on the node could read what they print.
  # The portal asks who is there, and refuses forged requests.
  export JUPYTER_RUNTIME_DIR=$PORTAL_APP_DIR
  exec jupyter-lab --no-browser --allow-root --ServerApp.sock="$PORTAL_APP_SOCKET" --ServerApp.port=8888 \
      --KernelManager.transport=ipc --ServerApp.root_dir=. --ServerApp.base_url=/ \
      --ServerApp.certfile= --ServerApp.keyfile= --ServerApp.allow_remote_access=True --ServerApp.trust_xheaders=True \
      --IdentityProvider.token= --ServerApp.password= --PasswordIdentityProvider.hashed_password= \
      --ServerApp.disable_check_xsrf=True --LabApp.news_url=None --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate
