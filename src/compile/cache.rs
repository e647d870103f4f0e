//! The user's cache. It only ever saves time: an entry that is damaged, or cannot be written, is made again.

use crate::model::protocol::Compiled;
use crate::process::supervisor::write_whole;
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

pub fn folder() -> PathBuf {
    let chosen = std::env::var_os("GPU_REPRO_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("gpu-repro"))).unwrap_or(".gpu-repro-cache".into());
    std::path::absolute(&folder).unwrap_or(folder)
}

pub fn key(inputs: &impl Serialize) -> String {
    hex::encode(Sha256::digest(serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), inputs)).unwrap_or_default()))
}

/// An entry is a checksum on one line, then JSON.
pub fn load_or_make<T: Serialize + DeserializeOwned, E>(
    key: &str,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    let path = folder().join("compiled").join(key);
    let checksum = |json: &str| self::key(&(key, json));
    let entry = std::fs::read_to_string(&path).unwrap_or_default();
    let intact = entry.split_once('\n').filter(|(stored, json)| *stored == checksum(json));
    if let Some(value) = intact.and_then(|(_, json)| serde_json::from_str(json).ok()) {
        return Ok(value);
    }
    let value = make()?;
    if let Ok(json) = serde_json::to_string(&value) {
        _ = write_whole(&path, format!("{}\n{json}", checksum(&json)).as_bytes());
    }
    Ok(value)
}

/// Threads that want the same output wait for the one that makes it.
#[derive(Default)]
pub struct Cache {
    made: Mutex<HashMap<String, Arc<Mutex<Option<Compiled>>>>>,
}

impl Cache {
    pub fn get_or_make<E>(
        &self,
        key: &str,
        is_persistent: bool,
        make: impl FnOnce() -> Result<Compiled, E>,
    ) -> Result<Compiled, E> {
        let slot = self.made.lock().unwrap_or_else(PoisonError::into_inner).entry(key.into()).or_default().clone();
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let output = match slot.take() {
            Some(output) => output,
            None if is_persistent => load_or_make(key, make)?,
            None => make()?,
        };
        Ok(slot.insert(output).clone())
    }
}
