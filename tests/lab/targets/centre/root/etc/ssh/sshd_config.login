Port 22
Port 23
Port 24
Port 25
HostKey /etc/ssh/ssh_host_ed25519_key
UsePAM yes
PermitRootLogin no
PrintMotd no
AcceptEnv LANG LC_*
Subsystem sftp /usr/lib/openssh/sftp-server
KbdInteractiveAuthentication no
# All tests come from one address, so one's wrong password would shut out the others.
PerSourcePenalties no

# Port 22 takes a password or a key.

Match LocalPort 23
    KbdInteractiveAuthentication yes
    AuthenticationMethods keyboard-interactive
    PAMServiceName sshd-password-totp

Match LocalPort 24
    KbdInteractiveAuthentication yes
    AuthenticationMethods publickey,keyboard-interactive
    PAMServiceName sshd-totp

Match LocalPort 25
    AuthenticationMethods publickey
    AuthorizedKeysFile none
    TrustedUserCAKeys /etc/ssh/user_ca.pub
