//! A digest of what a model means, so that a checkpoint outlives a reformatted file but not a changed model.

use xxhash_rust::xxh3::Xxh3;

/// Every item has a fixed size or a length, so the digest is the same on every machine.
pub(crate) struct Identity {
    format: &'static str,
    hasher: Xxh3,
}

impl Identity {
    pub fn new(format: &'static str) -> Self {
        Self { format, hasher: Xxh3::new() }
    }

    pub fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        self.hasher.update(&number.into().to_le_bytes());
        self
    }

    pub fn size(&mut self, size: usize) -> &mut Self {
        self.number(size as u64)
    }

    pub fn names(&mut self, names: &[String]) -> &mut Self {
        self.size(names.len());
        for name in names {
            self.size(name.len()).hasher.update(name.as_bytes());
        }
        self
    }

    pub fn finish(&self) -> String {
        format!("{}:{:032x}", self.format, self.hasher.digest128())
    }
}
