#[cfg(feature = "cli")]
pub mod filetest;
mod target;
mod yaml;
pub use target::*;
