//! Locations.

use dynpass_model::{Attr, AttrKind, Location, Name};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::{Lists, Reader, fail_at};
use crate::Result;

/// A longer fusion stays whole, since a chain of aliases could otherwise take quadratic memory.
const LONGEST_FLATTENED: usize = 256;

fn intern(location: Location) -> Attr {
    Attr::new(AttrKind::Location(location))
}

/// Fuses locations as MLIR does: alike fusions are flattened, and unknown or repeated members go.
fn fuse(metadata: Option<Attr>, written: &[Attr]) -> Attr {
    let (mut members, mut seen) = (Vec::new(), FxHashSet::default());
    for member in written {
        let parts = match member.kind() {
            AttrKind::Location(Location::Fused { metadata: inner, members })
                if inner == metadata && members.len() <= LONGEST_FLATTENED =>
            {
                members
            }
            AttrKind::Location(Location::Unknown) => &[],
            _ => std::slice::from_ref(member),
        };
        members.extend(parts.iter().filter(|&&part| seen.insert(part)));
    }
    if members.is_empty() {
        members.push(intern(Location::Unknown));
    }
    match (metadata, &members[..]) {
        (None, &[only]) => only,
        _ => intern(Location::Fused { metadata, members: &members }),
    }
}

impl Reader<'_> {
    /// Reads what stands inside `loc(...)`.
    pub fn location(&mut self) -> Result<Attr> {
        self.nested(|reader| {
            let position = reader.position();
            match reader.peek() {
                b'#' => match reader.dialect_attribute(None)? {
                    location if location.node().is_location() => Ok(location),
                    other => {
                        let found = crate::attribute_text(other);
                        fail_at(position, format_args!("expected location attribute, but got {found}"))
                    }
                },
                b'"' => reader.named_location(),
                _ if reader.eat_keyword("unknown") => Ok(intern(Location::Unknown)),
                _ if reader.eat_keyword("callsite") => reader.call_location(),
                _ if reader.eat_keyword("fused") => reader.fused_location(),
                _ => reader.missing("expected location instance"),
            }
        })
    }

    fn named_location(&mut self) -> Result<Attr> {
        let name = Name::new(self.string()?);
        if self.eat(":") {
            return Ok(intern(Location::File { file: name, numbers: &self.line_and_column()? }));
        }
        let mut inner = intern(Location::Unknown);
        if self.eat("(") {
            inner = self.location()?;
            self.expect_in(")", " after child location of NameLoc")?;
        }
        Ok(intern(Location::Named { name, inner }))
    }

    /// Reads `1`, `1:2`, `1:2 to :4` or `1:2 to 3:4`.
    fn line_and_column(&mut self) -> Result<SmallVec<[i64; 4]>> {
        const LINE: &str = "expected integer line number in FileLineColRange";
        const COLUMN: &str = "expected integer column number in FileLineColRange";
        let line = self.count(LINE)?.into();
        if !self.eat(":") {
            return Ok(smallvec![line, 0]);
        }
        let column = self.count(COLUMN)?.into();
        if !self.eat_keyword("to") {
            return Ok(smallvec![line, column]);
        }
        let end_line = if self.at(":") { line } else { self.count(LINE)?.into() };
        self.expect(":")?;
        Ok(match [end_line, self.count(COLUMN)?.into()] {
            end if end == [line, column] => smallvec![line, column],
            [end_line, end_column] => smallvec![line, column, end_line, end_column],
        })
    }

    fn call_location(&mut self) -> Result<Attr> {
        self.expect_in("(", " in callsite location")?;
        let callee = self.location()?;
        if !self.eat_keyword("at") {
            return self.missing("expected 'at' in callsite location");
        }
        let caller = self.location()?;
        self.expect_in(")", " in callsite location")?;
        Ok(intern(Location::Call { callee, caller }))
    }

    fn fused_location(&mut self) -> Result<Attr> {
        let metadata = self
            .at("<")
            .then(|| self.angled(" after fused location metadata", Self::attribute))
            .transpose()?;
        let mut members = Vec::new();
        self.list("[]", " in fused location", |reader| reader.location().map(|member| members.push(member)))?;
        Ok(fuse(metadata, &members))
    }
}
