//! What attributes promise about a call.

use super::Behaviour;
use crate::{Function, Op};

/// The behaviour that the attributes of a call and of its callee promise; `None` if they promise nothing.
pub(super) fn promised(_function: &Function, _call: Op) -> Option<Behaviour> {
    None
}
