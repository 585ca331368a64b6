//! Who gets in. Loopback earns no trust: the agent can reach it, and so can any site's script.
//!
//! A request must name one of our [`Hosts`], and a socket must open with the secret of one of the
//! [`Devices`]. There is no cookie, since a dev server on another port would be sent it too.

mod account;
mod devices;
mod hosts;
mod pairing;

pub use account::Ends;
pub use devices::Devices;
pub use hosts::{Hosts, PublicHost};
pub use pairing::{Pairing, qr_code};

use anyhow::{Context, Result};
use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

/// `bytes` random bytes, in hex.
pub fn random_token(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).ok().context("the system gives no random numbers")?;
    Ok(HEXLOWER.encode(&random))
}

/// Only this is kept of a secret. Comparing two of them reveals nothing by its timing.
fn digest(secret: &str) -> String {
    HEXLOWER.encode(&Sha256::digest(secret))
}
