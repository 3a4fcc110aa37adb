title: VS Code
programs: [code-server]
folder: "~"
conda: [code-server]
folder_url: /?folder={path}
polls: true
heartbeats: [13]
command: |
  # Its proxy would lead to any port of the node, also another user's.
  export XDG_RUNTIME_DIR=$PORTAL_APP_DIR
  exec code-server --config "$PORTAL_APP_DIR/config.yaml" --socket "$PORTAL_APP_SOCKET" --auth none --disable-proxy \
      --session-socket "$PORTAL_APP_DIR/session" --disable-telemetry --disable-update-check --ignore-last-opened "$PWD"
