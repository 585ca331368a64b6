//! The paired devices. The file holds a hash of each one's secret, and never the secret.

use super::{digest, random_token};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Device {
    pub id: String,
    /// What the browser called itself, such as "Safari on iPhone".
    pub name: String,
    /// In milliseconds since 1970.
    pub paired: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    device: Device,
    sha256: String,
}

/// A server reads the file once, so that a line added to it while it runs lets nobody in.
pub struct Devices {
    file: PathBuf,
    stored: Vec<Stored>,
}

impl Devices {
    pub fn load(folder: &Path) -> Result<Devices> {
        let file = folder.join("devices.json");
        let stored = match std::fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            read => read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        let stored = stored.map_err(|error| {
            let file = file.display();
            anyhow::anyhow!("cannot read {file} ({error}); remove it, and pair your devices again")
        })?;
        Ok(Devices { file, stored })
    }

    pub fn all(&self) -> impl Iterator<Item = &Device> {
        self.stored.iter().map(|stored| &stored.device)
    }

    pub fn with_secret(&self, secret: &str) -> Option<&Device> {
        let wanted = digest(secret);
        self.stored.iter().find(|stored| stored.sha256 == wanted).map(|stored| &stored.device)
    }

    /// Gives the new device's secret, which is not kept.
    pub fn add(&mut self, name: &str) -> Result<String> {
        let name = base::text::harmless(name).replace(['\n', '\t'], " ").chars().take(40).collect();
        let device =
            Device { id: random_token(4)?, name, paired: crate::millis(SystemTime::now()) };
        let secret = random_token(32)?;
        self.stored.push(Stored { device, sha256: digest(&secret) });
        self.save().inspect_err(|_| drop(self.stored.pop()))?;
        Ok(secret)
    }

    /// The device is gone from memory even if the file cannot be written.
    pub fn remove(&mut self, id: &str) -> Result<()> {
        let before = self.stored.len();
        self.stored.retain(|stored| stored.device.id != id);
        ensure!(
            self.stored.len() < before,
            "no device has the id {id:?}; see `ct-console devices`"
        );
        self.save().context("the device would get in again after a restart")
    }

    fn save(&self) -> Result<()> {
        self.file.parent().map_or(Ok(()), base::files::private_dir)?;
        base::files::write_atomically(&self.file, &serde_json::to_vec_pretty(&self.stored)?)
    }
}
