//! The `{-# ... #-}` section of a file, which holds resources.

use std::io::{self, Write};

use dynpass_builtin::{Lists, Reader, Result, SyntaxError, Writer, decode_hex};
use dynpass_ir::{Attr, AttrKind, Dictionary, Name, Type};
use rustc_hash::FxHashMap;

const SECTIONS: [&str; 2] = ["dialect_resources", "external_resources"];

/// The entry of a module's extras that says that a dialect's text may name resources or distinct attributes.
pub(crate) const HIDDEN_REFERENCES: &str = "hidden_references";

/// The entries of each section, as triples of owner, key and value. A blob is an `array<i8>`.
#[derive(Default)]
pub(crate) struct Resources([Vec<Attr>; 2]);

fn key(reader: &mut Reader, owner: &str) -> Result<Name> {
    let Some(key) = reader.optional_name()? else {
        return reader.fail(format_args!("expected identifier key for {owner}"));
    };
    reader.expect(":").map(|()| key)
}

fn value(reader: &mut Reader, key: Name, must_be_blob: bool) -> Result<Attr> {
    let position = reader.position();
    let fail = |problem: &str| {
        Err(SyntaxError::new(position, format!("expected hex string blob for key '{key}'{problem}")))
    };
    if reader.peek() != b'"' {
        return match reader.optional_word() {
            _ if must_be_blob => fail(""),
            Some(word @ (b"true" | b"false")) => Ok(Attr::boolean(word == b"true")),
            _ => Err(SyntaxError::new(
                position,
                format!("expected a string, 'true' or 'false' for key '{key}'"),
            )),
        };
    }
    let text = reader.string()?;
    let Some(bytes) = decode_hex(&text) else {
        return if must_be_blob { fail("") } else { Ok(Attr::string(text)) };
    };
    match bytes.first_chunk().map(|&alignment| u32::from_le_bytes(alignment)) {
        None if must_be_blob => fail(" to encode alignment in first 4 bytes"),
        Some(alignment) if must_be_blob && alignment.count_ones() > 1 => {
            fail(&format!(" to encode alignment in first 4 bytes, but got non-power-of-2 value: {alignment}"))
        }
        _ => Ok(Attr::new(AttrKind::DenseArray { element: Type::integer(8), bytes: &bytes })),
    }
}

impl Resources {
    /// Reads one `{-# ... #-}`.
    pub fn read(&mut self, reader: &mut Reader) -> Result<()> {
        reader.expect("{-#")?;
        if !reader.at("#-}") {
            reader.separated(|reader| self.read_section(reader))?;
        }
        reader.expect("#-}")
    }

    fn read_section(&mut self, reader: &mut Reader) -> Result<()> {
        let position = reader.position();
        let name = key(reader, "file metadata dictionary")?;
        let Some(section) = SECTIONS.iter().position(|section| name == *section) else {
            return Err(SyntaxError::new(
                position,
                format!("unknown key '{name}' in file metadata dictionary"),
            ));
        };
        reader.list("{}", "", |reader| {
            let owner = key(reader, "'resource' entry")?;
            reader.list("{}", "", |reader| {
                let key = key(reader, "'resource' entry")?;
                let value = value(reader, key, section == 0 && owner == "builtin")?;
                self.0[section].push(Attr::array(&[owner.into(), key.into(), value]));
                Ok(())
            })
        })
    }

    /// The resources as a module's extras.
    pub fn extras(&self) -> Dictionary {
        let sections = SECTIONS.iter().zip(&self.0).filter(|(_, entries)| !entries.is_empty());
        Dictionary::new(sections.map(|(name, entries)| (Name::new(name), Attr::array(entries))))
    }
}

/// The entries of a section by owner, in the order of the input.
fn groups(entries: &[Attr]) -> Vec<(Name, Vec<(Name, Attr)>)> {
    let (mut groups, mut places) = (Vec::new(), FxHashMap::default());
    for entry in entries {
        if let Some(&[owner, key, value]) = entry.as_array()
            && let (Some(owner), Some(key)) = (owner.as_name(), key.as_name())
        {
            let place = *places.entry(owner).or_insert_with(|| {
                groups.push((owner, Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push((key, value));
        }
    }
    groups
}

/// Puts builtin resources in the order of their use. Unused ones go, unless a dialect's text may name them.
fn keep_used(entries: &mut Vec<(Name, Attr)>, used: &[Name], keeps_all: bool) {
    let mut values: FxHashMap<Name, Attr> = entries.iter().copied().collect();
    let others = entries.iter().filter(|_| keeps_all).map(|(key, _)| key);
    *entries = used.iter().chain(others).filter_map(|key| values.remove_entry(key)).collect();
}

/// Prints the section, if there is anything for it.
pub(crate) fn print(extras: Dictionary, used: &[Name], output: &mut dyn Write) -> io::Result<()> {
    let mut writer = Writer::new(None);
    let mut opening = "\n{-#\n";
    for section in SECTIONS {
        let mut groups = groups(extras.get(section).and_then(Attr::as_array).unwrap_or_default());
        for (_, entries) in
            groups.iter_mut().filter(|(owner, _)| section == SECTIONS[0] && *owner == "builtin")
        {
            keep_used(entries, used, extras.get(HIDDEN_REFERENCES).is_some());
        }
        groups.retain(|(_, entries)| !entries.is_empty());
        for (index, (owner, entries)) in groups.iter().enumerate() {
            writer.write(if index == 0 {
                format!("{opening}  {section}: {{\n    ")
            } else {
                ",\n    ".to_owned()
            });
            writer.keyword_or_string(owner.bytes());
            for (index, &(key, value)) in entries.iter().enumerate() {
                writer.write(if index == 0 { ": {\n      " } else { ",\n      " });
                writer.keyword_or_string(key.bytes());
                writer.write(": ");
                match value.kind() {
                    AttrKind::DenseArray { bytes, .. } => writer.hex(bytes),
                    _ => writer.attribute(value),
                }
                output.write_all(&writer.take_text())?;
            }
            writer.write("\n    }");
        }
        if !groups.is_empty() {
            writer.write("\n  }");
            opening = ",\n";
        }
    }
    if writer.amount() > 0 {
        writer.write("\n#-}\n");
    }
    output.write_all(&writer.take_text())
}
