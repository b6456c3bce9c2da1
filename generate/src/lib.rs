//! x

mod mutate;
mod shrink;

pub use mutate::mutate;
pub use shrink::{canonical, shrink_candidates};
