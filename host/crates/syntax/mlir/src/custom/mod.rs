//! The custom syntax of described operations.

use dynpass_builtin::Result;
use dynpass_ir::{BodyBuf, Op, Region, Value};

use crate::print::Printer;
use crate::read::{OpState, Parser};

/// Reads what follows the name of an operation that has a syntax, up to its location.
pub(crate) fn parse(parser: &mut Parser, _state: &mut OpState) -> Result<()> {
    parser.fail("custom syntax cannot be read")
}

/// Prints what follows the name of an operation that has a syntax. Returning `false` undoes that, and gives
/// the generic form.
pub(crate) fn print(_printer: &mut Printer, _op: Op) -> bool {
    false
}

/// Names some results of an operation. A named result starts a pack, which an empty name gives a number.
pub(crate) fn name_results(_body: &BodyBuf, _op: Op, _name: &mut dyn FnMut(Value, &[u8])) {}

/// Names some block arguments of a region.
pub(crate) fn name_arguments(_body: &BodyBuf, _region: Region, _name: &mut dyn FnMut(Value, &[u8])) {}
