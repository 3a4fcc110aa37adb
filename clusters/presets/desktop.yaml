title: Desktop
programs: [Xvnc, xauth, mcookie]
folder: "~"
is_desktop: true
chatty_pages: /
command: |
  for desktop in ${PORTAL_DESKTOP:-xfce4-session mate-session lxqt-session icewm-session openbox-session} ''; do
      type -P "$desktop" >/dev/null && break
  done
  [[ -n $desktop ]] || portal_fail not_installed "no desktop, such as xfce4-session, was found"
  # X's own socket is open to the whole node, so it needs a cookie. The server reads it under any display's number.
  export XAUTHORITY=$PORTAL_APP_DIR/cookies XDG_RUNTIME_DIR=$PORTAL_APP_DIR
  unset DBUS_SESSION_BUS_ADDRESS SESSION_MANAGER WAYLAND_DISPLAY
  cookie=$(mcookie) && : >"$XAUTHORITY" && echo "add :0 . $cookie" | xauth -q source - || exit
  read -r display < <(exec Xvnc -displayfd 3 -auth "$XAUTHORITY" -nolisten tcp -rfbport -1 \
      -rfbunixpath "$PORTAL_APP_SOCKET" -SecurityTypes None -AlwaysShared -geometry 1280x800 3>&1 >&2) || exit
  echo "add :$display . $cookie" | xauth -q source - || exit
  export DISPLAY=:$display
  [[ $desktop != openbox-session ]] || xterm & # By itself it shows only black.
  # Without a bus of its own, it would join the user's other desktop on this node.
  exec $(type -P dbus-run-session) "$desktop"
