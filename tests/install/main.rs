//! The installer, the skill and rule, the switch and the doctor, through the built binaries.

mod caller;
mod claude_code;
mod doctor;
mod dotfiles;
mod faults;
#[cfg(target_os = "linux")]
mod kills;
mod offers;
mod overview;
mod policy;
mod settings;
mod skill;
mod stored;
mod support;
mod switch;
mod synced;
