//! A real sshd, which ssh starts for each connection, so that nothing listens on a port.

use crate::World;

impl World {
    /// Gives the path of a file for `ssh -F`, with which every host is this world. The key that
    /// logs in is `home/user`, and has no passphrase.
    pub fn ssh_config(&self) -> String {
        let home = self.path("home").display().to_string();
        for key in ["host", "user"] {
            let file = format!("{home}/{key}");
            self.run(&["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", &file]).ok();
        }
        // The far side gets this world's variables, and so none of the real account's files.
        let variables = self.run(&["env"]).ok();
        let variables: Vec<_> = variables.lines().map(|line| format!("\"{line}\"")).collect();
        let server = format!(
            "HostKey {home}/host\nAuthorizedKeysFile {home}/user.pub\nStrictModes no\nUsePAM no\n\
             PermitUserRC no\nSetEnv {}\n",
            variables.join(" ")
        );
        self.write("home/sshd_config", server);
        // Only root's sshd needs this folder, and only root can make it.
        let _ = std::fs::create_dir_all("/run/sshd");
        let client = format!(
            "IdentityFile {home}/user\nIdentitiesOnly yes\nStrictHostKeyChecking no\nLogLevel ERROR\n\
             UserKnownHostsFile /dev/null\nProxyCommand /usr/sbin/sshd -i -f {home}/sshd_config\n"
        );
        self.write("home/ssh_config", client).display().to_string()
    }
}
