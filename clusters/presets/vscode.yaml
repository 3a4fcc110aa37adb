title: VS Code
programs: [code-server]
folder: "~"
conda: [code-server]
folder_url: /?folder={path}
chatty_pages: /
command: |
  # Its proxy would lead to any port of the node, also another user's.
  # conda's wrapper would put extensions into its own folder, and split a path at its spaces.
  export XDG_RUNTIME_DIR=$PORTAL_APP_DIR
  exec code-server --config "$PORTAL_APP_DIR/config.yaml" --socket "$PORTAL_APP_SOCKET" --auth none --disable-proxy \
      --session-socket "$PORTAL_APP_DIR/session" --extensions-dir ~/.local/share/code-server/extensions \
      --disable-telemetry --disable-update-check --ignore-last-opened .
