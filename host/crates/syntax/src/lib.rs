//! Sources, messages about them, and one [`Codec`] for each format of IR.

mod codec;
mod document;
mod error;
mod message;
mod path;
mod source;

pub use codec::{Codec, PrintOptions, codec};
pub use document::{Document, Printing};
pub use dynpass_mlir::{attribute_text, parse_attribute};
pub use dynpass_mlir::{count_undescribed, import_command};
pub use error::{Error, ErrorKind, Result};
pub use message::{Level, Located, Message, Place, Position};
pub use path::FilePath;
pub use source::{INPUT_LIMIT, Source};
