//! Programs that run a command as another user.

use super::builder::rule;
use crate::rule::Condition::{Has, NotOnly, Without};
use crate::rule::{Need, Rule};
use syntax::{DOAS_OPTIONS, PKEXEC_OPTIONS, RUN0_OPTIONS, SU_OPTIONS, SUDO_OPTIONS};

const SU_SCRIPT: &str = "-c --command --session-command";

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    rule(Need::Su, "doas", "").options(DOAS_OPTIONS).when(&[Without("-n -C -L")]),
    rule(Need::Su, "pkexec", "").options(PKEXEC_OPTIONS),
    rule(Need::Su, "run0", "").options(RUN0_OPTIONS).when(&[Without("-V --no-ask-password")]),
    // With no script of its own, su's stdin is the script.
    rule(Need::Su, "su", "").options(SU_OPTIONS).when(&[Without("-V"), Without(SU_SCRIPT)]),
    rule(Need::Su, "su", "").options(SU_OPTIONS).when(&[Has(SU_SCRIPT)]).or_stdin(),
    rule(Need::Sudo, "sudo", "").options(SUDO_OPTIONS).programs("sudo sudoedit").when(&[
        Without("-n -S -A --non-interactive --stdin --askpass"),
        NotOnly("-k -K -V --reset-timestamp --remove-timestamp"),
    ]),
];
