//! The reader. It outlines the file, reads what the rest depends on, and then reads all else in parallel.

mod attributes;
mod calls;
mod constants;
mod function;
mod globals;
mod instructions;
mod lexer;
mod locals;
mod memory;
mod metadata;
mod numbers;
mod outline;
mod parser;
mod types;

use std::ops::Range;

use dynpass_ir::{
    Attr, Block, Body, BodyBuf, Diagnostic, Dialects, Dictionary, Format, Module, Name, NewOp, OpDefinition,
    Origin, Type, TypeKind, name,
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::globals::{Header, Item};
use self::outline::Outline;
pub use self::outline::looks_like_llvm;
use self::parser::{Context, Findings, Parsed, Parser, fail};
use crate::opcode::Opcode;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// How much text one task reads.
const BATCH_BYTES: usize = 128 << 10;

fn is_bitcode(text: &[u8]) -> bool {
    text.starts_with(b"BC\xc0\xde") || text.starts_with(b"\xde\xc0\x17\x0b")
}

/// Reads the module in a range of `source`. Positions are offsets into all of `source`.
///
/// The result has yet to pass [`dynpass_ir::verify`] and [`crate::verify`].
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

fn struct_name(ty: Type) -> Option<Name> {
    if let TypeKind::Struct { name, .. } = ty.kind() { name } else { None }
}

/// Where the text starts, after any byte-order mark.
fn text_start(source: &[u8], start: usize) -> Parsed<usize> {
    match &source[start..] {
        text if is_bitcode(text) => fail(start, "this is LLVM bitcode; turn it into text with `llvm-dis`"),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..] => {
            fail(start, "this text is UTF-16; save it as UTF-8")
        }
        text if text.starts_with(BYTE_ORDER_MARK) => Ok(start + BYTE_ORDER_MARK.len()),
        _ => Ok(start),
    }
}

fn definitions(dialects: &dyn Dialects) -> Parsed<Vec<&'static OpDefinition>> {
    let find = |opcode: &Opcode| {
        let name = format!("ll.{}", opcode.name().escape_ascii());
        dialects
            .find(&name)
            .ok_or_else(|| Box::new(Diagnostic::error(None, format!("no dialect describes '{name}'"))))
    };
    Opcode::ALL.iter().map(find).collect()
}

fn read_from(source: &[u8], start: usize, dialects: &dyn Dialects) -> Parsed<Module> {
    let start = text_start(source, start)?;
    let Outline { header, types, groups, items, globals, nodes, is_truncated } = Outline::of(source, start);
    let has_block_addresses = memchr::memmem::find(&source[start..], b"blockaddress").is_some();
    let definitions = definitions(dialects)?;
    let mut context =
        Context { definitions, globals, nodes, is_truncated, has_block_addresses, ..Context::default() };

    let properties = read_header(source, &header, &context)?;
    context.layout = crate::layout::Layout::of(properties);
    let mut builder = Builder::new(context.definitions.clone(), properties, start);
    for (name, ty, position) in types::define(source, &types, &context)? {
        if struct_name(ty).is_some_and(|own| *own.bytes() == *name) {
            builder.append(
                Opcode::TypeDefinition,
                Dictionary::EMPTY.with("type", ty),
                Dictionary::EMPTY,
                position,
            );
        }
        context.types.insert(name, ty);
    }
    context.groups = read_groups(source, &groups, &context)?;

    let batches: Vec<_> = items.chunk_by(|a, b| a.start / BATCH_BYTES == b.start / BATCH_BYTES).collect();
    let read_batch = |batch: &&[Range<usize>]| -> Parsed<(Vec<Item>, Findings)> {
        let mut parser = Parser::new(&context);
        let items =
            batch.iter().map(|range| parser.entity(source, range, Parser::item)).collect::<Parsed<_>>()?;
        Ok((items, parser.findings))
    };
    let results: Vec<_> = match &batches[..] {
        [only] => vec![read_batch(only)],
        _ => batches.par_iter().map(read_batch).collect(),
    };
    for (batch, result) in batches.iter().zip(results) {
        let (items, findings) = result?;
        builder.findings.push(findings);
        items.into_iter().zip(*batch).for_each(|(item, range)| builder.add(item, range.start));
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

/// Puts the items together in the order of the text.
struct Builder {
    definitions: Vec<&'static OpDefinition>,
    module: Module,
    block: Block,
    /// Each with its number and its position.
    nodes: Vec<(i64, Attr, u32)>,
    findings: Vec<Findings>,
}

impl Builder {
    fn new(definitions: Vec<&'static OpDefinition>, properties: Dictionary, position: usize) -> Self {
        let mut top = BodyBuf::new();
        let region = top.new_region();
        let block = top.append_block(region);
        let origin = Origin::at(position as u32);
        let root = top.new_op(&NewOp {
            regions: &[region],
            properties,
            origin,
            ..NewOp::of(definitions[Opcode::Module as usize])
        });
        top.set_root(root);
        Self {
            definitions,
            module: Module::new(Format::Llvm, top),
            block,
            nodes: Vec::new(),
            findings: Vec::new(),
        }
    }

    fn append(&mut self, opcode: Opcode, properties: Dictionary, attributes: Dictionary, position: usize) {
        let origin = Origin::at(position as u32);
        let new = NewOp { properties, attributes, origin, ..NewOp::of(self.definitions[opcode as usize]) };
        self.module.top_mut().append(self.block, &new);
    }

    fn add(&mut self, item: Item, position: usize) {
        match item {
            Item::Op(opcode, properties, attributes) => self.append(opcode, properties, attributes, position),
            Item::Node(number, node) => self.nodes.push((number, node, position as u32)),
            Item::Function(body) => {
                let declaration = self.module.top_mut().append(self.block, &body.declaration());
                self.module.attach(declaration, *body);
            }
        }
    }

    fn append_nodes(&mut self) -> Parsed<()> {
        let Some(&(.., position)) = self.nodes.first() else { return Ok(()) };
        self.nodes.sort_by_key(|&(number, ..)| number);
        if let Some(&[_, (number, _, position)]) = self.nodes.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return fail(position as usize, format_args!("redefinition of metadata '!{number}'"));
        }
        let numbers = Attr::integer_array(64, self.nodes.iter().map(|&(number, ..)| number));
        let nodes = Attr::array(&self.nodes.iter().map(|&(_, node, _)| node).collect::<Vec<_>>());
        let properties = Dictionary::new([(name!("numbers"), numbers), (name!("nodes"), nodes)]);
        self.append(Opcode::Metadata, properties, Dictionary::EMPTY, position as usize);
        Ok(())
    }

    /// Lists in each function the blocks whose address is taken. The verifier reports those that do not exist.
    fn mark_addressed_blocks(&mut self) {
        let mut addressed = FxHashMap::<Name, FxHashSet<&[u8]>>::default();
        for &(function, block) in self.findings.iter().flat_map(|findings| &findings.block_addresses) {
            addressed.entry(function).or_default().insert(block.bytes());
        }
        if addressed.is_empty() {
            return;
        }
        self.module.edit_functions(|_, _, _, body| {
            let root = body.root();
            let Some(wanted) = body.symbol_name(root).and_then(|name| addressed.get(&name)) else { return };
            let names = body.child_blocks(root).filter_map(|block| body.block_name(block));
            let names: Vec<Attr> = names.filter(|name| wanted.contains(name)).map(Attr::string).collect();
            body.set_properties(root, body.properties(root).with("address_taken", Attr::array(&names)));
        });
        self.module.tidy();
    }

    fn finish(mut self, module_id: Option<&[u8]>) -> Parsed<Module> {
        self.append_nodes()?;
        self.mark_addressed_blocks();
        // LLVM prints the kinds of attachment that it does not know in the order in which it met them.
        let mut seen = FxHashSet::default();
        let kinds = self.findings.iter().flat_map(|findings| &findings.attachment_kinds);
        let kinds: Vec<Attr> = kinds.filter(|&&kind| seen.insert(kind)).map(|&kind| kind.into()).collect();
        let id = module_id.map(|id| (name!("module_id"), Attr::string(id)));
        self.module.extras =
            Dictionary::new(id.into_iter().chain([(name!("attachment_kinds"), Attr::array(&kinds))]));
        self.module.settle();
        Ok(self.module)
    }
}
