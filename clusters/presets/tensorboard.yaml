title: TensorBoard
programs: [tensorboard]
pip: [tensorboard, setuptools<81]  # TensorBoard 2.20 imports pkg_resources.
watches_jobs: true
command: |
  # Its server can listen on a socket, and fails only to give its address. Its fast loader would open a TCP port as well.
  printf '%s\n' 'from tensorboard import main, program' \
      'program.WerkzeugServer.get_url = lambda self: "http://localhost:0/"' 'main.run_main()' >"$PORTAL_APP_DIR/board.py"
  read -r first_line <"$(type -P tensorboard)"
  [[ $first_line == '#!'*python* ]] || first_line='#!python3'
  export TMPDIR=$PORTAL_APP_DIR
  exec ${first_line#'#!'} "$PORTAL_APP_DIR/board.py" --logdir . --host "unix://$PORTAL_APP_SOCKET" --port 0 --load_fast false
