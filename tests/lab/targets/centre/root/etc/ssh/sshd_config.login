AddressFamily inet
Port 22
Port 23
Port 24
Port 25
Port 26
Port 27
Port 28
Port 29
Port 30
Port 31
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

Match LocalPort 26
    KbdInteractiveAuthentication yes
    AuthenticationMethods keyboard-interactive
    PAMServiceName sshd-combined

Match LocalPort 27
    KbdInteractiveAuthentication yes
    AuthenticationMethods keyboard-interactive
    PAMServiceName sshd-phone

Match LocalPort 28
    KbdInteractiveAuthentication yes
    AuthenticationMethods keyboard-interactive
    PAMServiceName sshd-optional

# As in FIPS mode, and with no forwarding.
Match LocalPort 29
    AllowTcpForwarding no
    PubkeyAcceptedAlgorithms ecdsa-sha2-nistp256,rsa-sha2-512

Match LocalPort 30
    PubkeyAcceptedAlgorithms rsa-sha2-512,rsa-sha2-512-cert-v01@openssh.com
    TrustedUserCAKeys /etc/ssh/user_ca.pub

# Only by way of another door, as its jump host.
Match LocalPort 31
    KbdInteractiveAuthentication yes
    AuthenticationMethods keyboard-interactive
    PAMServiceName sshd-inner
