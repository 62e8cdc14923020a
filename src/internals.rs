//! What the command and the C library need besides the API. Any release may change it.

pub use crate::build::OperandList;
pub use crate::passes::Pipeline;
#[cfg(feature = "cli")]
pub use crate::tools::{access::*, audit, cleanup, encodings, fuzz, program::*, prove};
