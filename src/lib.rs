mod target;
mod yaml;
pub use target::*;
