//! Value numbering. It weighs the lives of the values that stay, so it runs when the schedule is empty.

mod repeated_values;
mod shared_constants;

pub(super) use repeated_values::reuse_values;
pub(super) use shared_constants::share_constants;
