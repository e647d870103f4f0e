//! The user's cache. It only ever saves time: an entry that is damaged, or cannot be written, is made again.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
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

fn path_of(key: &str) -> PathBuf {
    folder().join("compiled").join(key)
}

/// An entry is a checksum on one line, then JSON.
pub fn load<T: DeserializeOwned>(key: &str) -> Option<T> {
    let entry = std::fs::read_to_string(path_of(key)).ok()?;
    let (checksum, json) = entry.split_once('\n')?;
    (checksum == self::key(&(key, json))).then(|| serde_json::from_str(json).ok())?
}

pub fn store(key: &str, value: &impl Serialize) -> Option<()> {
    let json = serde_json::to_string(value).ok()?;
    crate::process::supervisor::write_whole(&path_of(key), format!("{}\n{json}", self::key(&(key, &json))).as_bytes())
        .ok()
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Product {
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    pub image: Vec<u8>,
    pub lowered: Vec<String>,
    pub log: String,
}

fn to_base64<S: serde::Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&STANDARD.encode(bytes))
}

fn from_base64<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
    STANDARD.decode(String::deserialize(input)?).map_err(serde::de::Error::custom)
}

/// Threads that want the same product wait for the one that makes it.
#[derive(Default)]
pub struct Cache {
    made: Mutex<HashMap<String, Arc<Mutex<Option<Product>>>>>,
}

impl Cache {
    pub fn get_or_make<E>(
        &self,
        key: &str,
        is_lasting: bool,
        make: impl FnOnce() -> Result<Product, E>,
    ) -> Result<Product, E> {
        let slot = self.made.lock().unwrap_or_else(PoisonError::into_inner).entry(key.into()).or_default().clone();
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(product) = slot.clone().or_else(|| load(key).filter(|_| is_lasting)) {
            return Ok(product);
        }
        let product = make()?;
        if is_lasting {
            store(key, &product);
        }
        Ok(slot.insert(product).clone())
    }
}
