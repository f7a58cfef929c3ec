//! The dictionary that describes a loop nest, in which the kinds of iterator are strings.

use dynpass_builtin::Result;
use dynpass_ir::{Attr, Dictionary};

use super::Arguments;
use super::shared::{enum_of, keyword_of};
use crate::custom::{Draft, Printed, View};
use crate::print::Printer;
use crate::read::Parser;

const ITERATORS: &str = "iterator_types";

/// Reads `{indexing_maps = [...], iterator_types = ["parallel"]}`, or an alias of it.
pub(super) fn read(parser: &mut Parser, draft: &mut Draft, _: Arguments) -> Result<()> {
    let (position, cases) = (parser.position(), enum_of(draft.operation, ITERATORS));
    let traits = parser.attribute()?.as_dictionary().unwrap_or_default();
    let iterator = |&kind: &Attr| kind.as_str().map_or(Some(kind), |word| cases?.encode(cases?.case(word)?));
    let kinds = traits.get(ITERATORS).and_then(Attr::as_array);
    let Some(kinds) = kinds.and_then(|kinds| kinds.iter().map(iterator).collect::<Option<Vec<_>>>()) else {
        parser.seek(position);
        return parser
            .fail("expected a dictionary with an 'iterator_types' array of \"parallel\" and \"reduction\"");
    };
    draft.state.attributes.extend(traits.with(ITERATORS, Attr::array(&kinds)).iter());
    Ok(())
}

/// Prints the attributes that the arguments name, or all inherent ones, as [`read`] reads them.
pub(super) fn write(printer: &mut Printer, view: &View, arguments: Arguments) -> Printed {
    let cases = enum_of(view.operation, ITERATORS)?;
    let kinds = view.properties.get(ITERATORS)?.as_array()?.iter();
    let words: Vec<_> =
        kinds.map(|&kind| keyword_of(cases, kind).map(Attr::string)).collect::<Option<_>>()?;
    let keys = view.operation.attributes.iter().map(|attribute| attribute.key);
    let keys = keys.filter(|key| arguments.0.is_empty() || view.format.spelled.contains(key));
    let traits = Dictionary::new(keys.filter_map(|key| Some((key, view.properties.get(key)?))));
    printer.attribute(traits.with(ITERATORS, Attr::array(&words)).into());
    Some(())
}
