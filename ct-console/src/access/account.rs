//! Which account of this machine a connection comes from. Another user who took the port while the
//! console was stopped may have been sent a device's secret, so a secret alone must not let them in.

use std::net::{Ipv4Addr, SocketAddr};

const ESTABLISHED: &str = "01";

/// Both ends of a connection over loopback.
#[derive(Clone, Copy)]
pub struct Ends {
    pub ours: SocketAddr,
    pub theirs: SocketAddr,
}

impl Ends {
    /// Root is not another account: it relays for Tailscale and WSL, and needs no secret anyway.
    /// False where the system does not tell, as on macOS.
    pub fn is_another_accounts(self) -> bool {
        let own = rustix::process::getuid().as_raw();
        let tables = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter();
        let mut tables = tables.filter_map(|file| std::fs::read_to_string(file).ok());
        tables.find_map(|table| self.judged_by(&table, own)).unwrap_or(false)
    }

    /// `None` if the other end is not listed.
    fn judged_by(self, table: &str, own: u32) -> Option<bool> {
        let (theirs, ours) = (as_listed(self.theirs), as_listed(self.ours));
        table.lines().find_map(|row| {
            let fields = Vec::from_iter(row.split_whitespace());
            let [_, local, remote, state, _, _, _, owner, ..] = fields[..] else { return None };
            // A socket that has been closed is listed as root's.
            let is_ours = || state == ESTABLISHED && (owner == "0" || owner.parse() == Ok(own));
            (local.ends_with(&theirs) && remote.ends_with(&ours)).then(|| !is_ours())
        })
    }
}

/// In the table for IPv6, this is how the same address ends.
fn as_listed(address: SocketAddr) -> String {
    let ip = match address {
        SocketAddr::V4(address) => *address.ip(),
        SocketAddr::V6(_) => Ipv4Addr::UNSPECIFIED,
    };
    format!("{:08X}:{:04X}", u32::from_ne_bytes(ip.octets()), address.port())
}

#[test]
fn the_other_ends_owner_counts() {
    let address = |port| SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    let ends = Ends { ours: address(7420), theirs: address(50000) };
    let (ours, theirs) = (as_listed(ends.ours), as_listed(ends.theirs));
    let row = |from: &str, to: &str, state, owner| {
        format!("0: {from} {to} {state} 0:0 0:0 0 {owner} 0\n")
    };
    let accepted = row(&ours, &theirs, "01", 1000);
    assert_eq!(ends.judged_by(&accepted, 1000), None);
    for (state, owner, is_another) in
        [("01", 1000, false), ("01", 0, false), ("01", 1001, true), ("05", 0, true)]
    {
        let table = accepted.clone() + &row(&theirs, &ours, state, owner);
        assert_eq!(ends.judged_by(&table, 1000), Some(is_another), "{table}");
    }
}
