//! Programs that change the shell that runs them, or need what its dotfiles set up.

use super::builder::{rule, shell, undo};
use crate::rule::Condition::Without;
use crate::rule::{Need, Rule};

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    shell("asdf", "shell, install"),
    shell("conda", "activate").programs("conda mamba micromamba"),
    undo("conda", "deactivate").programs("conda mamba micromamba"),
    // A virtualenv's script has the same name, but is given no environment's name.
    shell("conda", "activate *, */bin/activate *").programs("source ."),
    undo("conda", "deactivate").programs("source ."),
    shell("direnv", "exec, allow, permit, grant"),
    undo("direnv", "deny, block, revoke, disallow, reload"),
    shell("fnm", "use"),
    shell("mise", "use, u, install, i, run, r, shell, sh").values("-C -E -j --cd --env --jobs"),
    undo("mise", "unuse, deactivate").values("-C -E --cd --env"),
    shell("nvm", "use, install, i"),
    undo("nvm", "deactivate, unload"),
    shell("pyenv", "shell, install, activate").when(&[Without("-l --list")]),
    undo("pyenv", "deactivate"),
    shell("rbenv", "shell").programs("rbenv nodenv goenv jenv"),
    shell("rvm", "use"),
    shell("sdk", "use, env $"),
    rule(Need::Activation, "venv", "activate, */activate, activate.sh, */activate.sh, \
                                    */activate.bash, */activate.zsh, */activate-hermit")
        .programs("source ."),
    // It prints the `source` line, for `eval`.
    rule(Need::Activation, "venv", "env activate").programs("poetry"),
    rule(Need::Activation, "venv", "*").programs("workon"),
    undo("venv", "").programs("deactivate"),
];
