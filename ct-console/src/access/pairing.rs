//! The one-time codes that pair a device. They live only in the server's memory.

use super::{digest, random_token};
use crate::limits::PAIRING_LIFETIME;
use anyhow::Result;
use qrcodegen::{QrCode, QrCodeEcc};
use std::time::SystemTime;

const MOST_OPEN: usize = 16;

/// Times are the wall clock's, which goes on while a laptop sleeps.
#[derive(Default)]
pub struct Pairing {
    open: Vec<(String, SystemTime)>,
}

impl Pairing {
    pub fn issue(&mut self, now: SystemTime) -> Result<String> {
        let code = random_token(16)?;
        self.open.insert(0, (digest(&code), now));
        self.open.truncate(MOST_OPEN);
        Ok(code)
    }

    /// True at most once for a code.
    pub fn redeem(&mut self, code: &str, now: SystemTime) -> bool {
        let wanted = digest(code);
        let found = self.open.extract_if(.., |(digest, _)| *digest == wanted).next();
        found.is_some_and(|(_, issued)| (issued..issued + PAIRING_LIFETIME).contains(&now))
    }
}

/// The rows of a QR code; true is dark.
pub fn qr_code(link: &str) -> Result<Vec<Vec<bool>>> {
    let code = QrCode::encode_text(link, QrCodeEcc::Low)?;
    let row = |y| (0..code.size()).map(|x| code.get_module(x, y)).collect();
    Ok((0..code.size()).map(row).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_works_once_and_not_late() {
        let (mut pairing, now) = (Pairing::default(), SystemTime::now());
        let (first, second) = (pairing.issue(now).unwrap(), pairing.issue(now).unwrap());
        assert!(!pairing.redeem("", now));
        assert!(pairing.redeem(&first, now) && !pairing.redeem(&first, now));
        assert!(!pairing.redeem(&second, now + PAIRING_LIFETIME));
    }
}
