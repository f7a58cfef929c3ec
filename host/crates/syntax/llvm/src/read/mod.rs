//! The reader.
//!
//! LLVM IR may use a name before its definition, and an instruction cannot be built until its types are known. So
//! the text is read in stages, each of which needs only those before it:
//!
//! 1. [`outline`] finds the range of every entity, and the names that are defined, without reading any body.
//! 2. The header gives the data layout.
//! 3. [`named_types`] resolves `%T = type ...`.
//! 4. The groups `attributes #0 = { ... }` are read, so that each `#0` can be replaced at once.
//! 5. Globals, functions and metadata are read in parallel batches. They refer to each other only by name.
//! 6. [`builder`] joins them in the order of the text, so the number of threads makes no difference.

mod attributes;
mod builder;
mod calls;
mod constants;
mod function;
mod globals;
mod instructions;
mod lexer;
mod locals;
mod memory;
mod metadata;
mod named_types;
mod numbers;
mod outline;
mod parser;
mod plain;
mod types;
mod use_orders;

use std::ops::Range;

use dynpass_ir::{Attr, Body, Diagnostic, Dialects, Dictionary, Module, Type, name};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::builder::Builder;
use self::globals::{Header, Item};
use self::named_types::struct_name;
pub use self::outline::looks_like_llvm;
use self::outline::{Outline, is_bitcode};
use self::parser::{Context, Mentions, Parsed, Parser, fail};
use crate::opcode::{Definitions, Opcode};

/// How much text one task reads.
const BATCH_BYTES: usize = 128 << 10;

/// Reads the module in a range of `source`. Positions are offsets into all of `source`.
///
/// The result has yet to pass [`crate::verify`].
pub fn read(source: &[u8], range: Range<usize>, dialects: &dyn Dialects) -> Result<Module, Diagnostic> {
    read_from(&source[..range.end], range.start, dialects).map_err(|diagnostic| *diagnostic)
}

/// Reads one type, which may mention the named types of a module's top level.
pub fn parse_type(text: &str, top: &Body) -> Result<Type, Diagnostic> {
    let mut context = Context::default();
    if text.contains('%') {
        let defined = top.walk().filter(|&op| Opcode::of(top, op) == Some(Opcode::TypeDefinition));
        context.types.extend(defined.filter_map(|op| {
            let ty = top.properties(op).get(name!("type"))?.as_type()?;
            Some((struct_name(ty)?.bytes().into(), ty))
        }));
    }
    let read = |parser: &mut Parser| parser.type_for("a value", |ty| ty != crate::types::COMMON.void);
    Parser::new(&context).entity(text.as_bytes(), &(0..text.len()), read).map_err(|diagnostic| *diagnostic)
}

fn read_from(source: &[u8], start: usize, dialects: &dyn Dialects) -> Parsed<Module> {
    if is_bitcode(&source[start..]) {
        return fail(start, "this is LLVM bitcode; turn it into text with `llvm-dis`");
    }
    let Outline { header, types, groups, items, globals, nodes, is_truncated } = Outline::of(source, start);
    let has_block_addresses = memchr::memmem::find(&source[start..], b"blockaddress").is_some();
    if dialects.find("ll.module").is_none() {
        return Err(Box::new(Diagnostic::error(None, "no dialect describes 'll.module'")));
    }
    let definitions = Definitions::new(dialects);
    let mut context =
        Context { definitions, globals, nodes, is_truncated, has_block_addresses, ..Context::default() };

    let properties = read_header(source, &header, &context)?;
    let layout = properties.get(name!("datalayout")).and_then(|text| text.as_str()).unwrap_or_default();
    context.layout = dynpass_ir::llvm::DataLayout::parse(layout);
    context.lacks_layout = layout.is_empty() && properties.get(name!("triple")).is_some();
    let mut builder = Builder::new(Definitions::new(dialects), properties, start);
    for (name, ty, position) in named_types::define(source, &types, &context)? {
        if struct_name(ty).is_some_and(|own| *own.bytes() == *name) {
            let properties = Dictionary::EMPTY.with("type", ty);
            builder.append(Opcode::TypeDefinition, properties, Dictionary::EMPTY, position);
        }
        context.types.insert(name, ty);
    }
    context.groups = read_groups(source, &groups, &context)?;

    let batches: Vec<_> = items.chunk_by(|a, b| a.start / BATCH_BYTES == b.start / BATCH_BYTES).collect();
    let read_batch = |batch: &&[Range<usize>]| -> Parsed<(Vec<Item>, Mentions)> {
        let mut parser = Parser::new(&context);
        let items =
            batch.iter().map(|range| parser.entity(source, range, Parser::item)).collect::<Parsed<_>>()?;
        Ok((items, parser.mentions))
    };
    let results: Vec<_> = match &batches[..] {
        [only] => vec![read_batch(only)],
        _ => batches.par_iter().with_max_len(1).map(read_batch).collect(),
    };
    for (batch, result) in batches.iter().zip(results) {
        let (items, mentions) = result?;
        builder.mentions.push(mentions);
        for (item, range) in items.into_iter().zip(*batch) {
            builder.add(item, range.start);
        }
    }
    if is_truncated {
        return fail(source.len(), "the text ends inside brackets, a string or a comment");
    }
    builder.finish(module_id(&source[start..]))
}

fn read_header(source: &[u8], ranges: &[Range<usize>], context: &Context) -> Parsed<Dictionary> {
    let (mut parser, mut header) = (Parser::new(context), Header::default());
    for range in ranges {
        parser.entity(source, range, |parser| parser.header_line(&mut header))?;
    }
    header
        .properties
        .set_some(name!("asm"), (!header.assembly.is_empty()).then(|| Attr::string(&header.assembly)));
    if !header.assembly_targets.is_empty() {
        let (offsets, targets): (Vec<_>, Vec<_>) = header.assembly_targets.into_iter().unzip();
        header.properties.set(name!("asm_offsets"), Attr::integer_array(64, offsets));
        header.properties.set(name!("asm_targets"), Attr::array(&targets));
    }
    Ok(header.properties.finish())
}

fn read_groups(
    source: &[u8],
    ranges: &[Range<usize>],
    context: &Context,
) -> Parsed<FxHashMap<u64, Dictionary>> {
    let mut parser = Parser::new(context);
    // As in LLVM, the last definition of a group counts.
    ranges.iter().map(|range| parser.entity(source, range, Parser::attribute_group)).collect()
}

/// What follows `; ModuleID = ` on the first line.
fn module_id(text: &[u8]) -> Option<&[u8]> {
    text.strip_prefix(b"; ModuleID = ")?.split(|&byte| byte == b'\n' || byte == b'\r').next()
}
