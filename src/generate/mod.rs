//! Makes the inputs of a case, and shrinks one that fails.

mod rng;

use std::sync::Arc;

pub use rng::Rng;

pub use crate::case::Class;
use crate::input::Input;

/// Refines an input after the generic fill, to give it the structure that a case needs.
pub type Generator = Arc<dyn Fn(&mut Input, Class, &mut Rng) + Send + Sync>;
