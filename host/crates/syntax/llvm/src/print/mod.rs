//! The printer. It follows the layout of `opt -S`, and accepts invalid IR too.
//!
//! The top level is sorted into LLVM's sections and laid out as a list of pieces. What pieces share, such as the
//! numbers of attribute groups, is settled first in [`tables`]. Runs of pieces are then printed in parallel, and
//! written in order.

mod annotations;
mod constants;
mod globals;
mod instructions;
mod locals;
mod tables;
mod use_orders;
mod writer;

use std::io::{self, Write};

use dynpass_ir::{Body, BodyBuf, Module, Op, Type, name};
use rayon::prelude::*;

use self::annotations::Placement;
use self::tables::Tables;
use self::writer::Writer;
use crate::opcode::Opcode;
use crate::properties::{list_of, numbers_from};

/// About how many lines one task prints, and how many tasks for each thread are held in memory at once.
const TASK_LINES: usize = 2048;
const TASKS_PER_THREAD: usize = 8;

/// Room for the text of most tasks.
const TASK_BYTES: usize = 100 * TASK_LINES;

/// One entity of the text.
#[derive(Clone, Copy)]
enum Piece {
    Blank,
    Op(Op),
    UseOrders,
    Group(usize),
    /// So many numbered nodes of a table, from this one on.
    Nodes {
        table: Op,
        first: u32,
        count: u32,
    },
}

/// The operations of the top level, by the section of the text that they belong to.
#[derive(Default)]
struct Sections {
    types: Vec<Op>,
    comdats: Vec<Op>,
    variables: Vec<Op>,
    aliases: Vec<Op>,
    ifuncs: Vec<Op>,
    functions: Vec<Op>,
    named_metadata: Vec<Op>,
    metadata: Vec<Op>,
}

impl Sections {
    fn of(top: &Body) -> Self {
        let mut sections = Self::default();
        for op in top.child_blocks(top.root()).flat_map(|block| top.ops(block)) {
            let section = match Opcode::of(top, op) {
                Some(Opcode::TypeDefinition) => &mut sections.types,
                Some(Opcode::Comdat) => &mut sections.comdats,
                Some(Opcode::Alias) => &mut sections.aliases,
                Some(Opcode::Ifunc) => &mut sections.ifuncs,
                Some(Opcode::Func) => &mut sections.functions,
                Some(Opcode::NamedMetadata) => &mut sections.named_metadata,
                Some(Opcode::Metadata) => &mut sections.metadata,
                _ => &mut sections.variables,
            };
            section.push(op);
        }
        sections
    }

    fn symbols(&self) -> Vec<Op> {
        [&self.variables[..], &self.aliases, &self.ifuncs, &self.functions].concat()
    }

    /// All that follows the header, with a blank line before each paragraph.
    fn pieces(&self, top: &Body, group_count: usize) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let paragraph = |pieces: &mut Vec<Piece>, members: &mut dyn Iterator<Item = Piece>| {
            if let Some(first) = members.next() {
                pieces.extend([Piece::Blank, first].into_iter().chain(members));
            }
        };
        let paragraphs = std::iter::once(&self.types[..])
            .chain(self.comdats.chunks(1))
            .chain([&self.variables[..], &self.aliases, &self.ifuncs])
            .chain(self.functions.chunks(1));
        for ops in paragraphs {
            paragraph(&mut pieces, &mut ops.iter().copied().map(Piece::Op));
        }
        pieces.push(Piece::UseOrders);
        paragraph(&mut pieces, &mut (0..group_count).map(Piece::Group));
        paragraph(&mut pieces, &mut self.named_metadata.iter().copied().map(Piece::Op));
        for &table in &self.metadata {
            let (length, count) = (list_of(top.properties(table), name!("nodes")).len(), TASK_LINES as u32);
            let starts = (0..length as u32).step_by(TASK_LINES);
            paragraph(
                &mut pieces,
                &mut starts.map(|first| Piece::Nodes {
                    table,
                    first,
                    count: count.min(length as u32 - first),
                }),
            );
        }
        pieces
    }
}

impl Writer<'_> {
    /// Writes pieces. Functions have their blocks if the `module` is given.
    fn pieces(mut self, pieces: &[Piece], top: &BodyBuf, module: Option<&Module>) -> Vec<u8> {
        for &piece in pieces {
            match piece {
                Piece::Blank => self.out.push(b'\n'),
                Piece::Op(op) => match module.and_then(|module| module.function(op)) {
                    Some(body) => self.function(body, body.root()),
                    None => self.entity(top, op),
                },
                Piece::UseOrders => {
                    self.use_orders(top);
                }
                Piece::Group(number) => {
                    let attributes = self.tables.groups[number];
                    self.put("attributes #")
                        .number(number)
                        .put(" = {")
                        .attributes(attributes, Placement::Group)
                        .put(" }\n");
                }
                Piece::Nodes { table, first, count } => {
                    let properties = top.properties(table);
                    let numbers = numbers_from(properties, name!("numbers"), first as usize);
                    let nodes = &list_of(properties, name!("nodes"))[first as usize..][..count as usize];
                    for (number, &node) in numbers.zip(nodes) {
                        self.numbered_node(number, node);
                    }
                }
            }
        }
        self.out
    }
}

/// Cuts the pieces into runs of about [`TASK_LINES`] lines.
fn tasks<'a>(pieces: &'a [Piece], module: &Module) -> Vec<&'a [Piece]> {
    let (mut tasks, mut start, mut lines) = (Vec::new(), 0, 0);
    for (index, &piece) in pieces.iter().enumerate() {
        lines += match piece {
            Piece::Op(op) if let Some(body) = module.function(op) => body.op_bound(),
            Piece::Nodes { count, .. } => count as usize,
            _ => 1,
        };
        if lines >= TASK_LINES || index + 1 == pieces.len() {
            tasks.push(&pieces[start..=index]);
            (start, lines) = (index + 1, 0);
        }
    }
    tasks
}

/// Prints the module. The text does not depend on the number of threads.
pub fn print(module: &Module, out: &mut dyn Write) -> io::Result<()> {
    let (top, sections) = (module.top(), Sections::of(module.top()));
    let tables = Tables::of(module, &sections.symbols());
    let mut header = Writer::new(&tables);
    header.header(module.extras, top.properties(top.root()));
    out.write_all(&header.out)?;
    let pieces = sections.pieces(top, tables.groups.len());
    let text = |task: &&[Piece]| {
        Writer { out: Vec::with_capacity(TASK_BYTES), ..Writer::new(&tables) }.pieces(task, top, Some(module))
    };
    let tasks = tasks(&pieces, module);
    if let [only] = &tasks[..] {
        return out.write_all(&text(only));
    }
    // Each batch is written while the next is printed.
    let mut ready = Vec::<Vec<u8>>::new();
    for batch in tasks.chunks(TASKS_PER_THREAD * rayon::current_num_threads()) {
        let mut next = Vec::new();
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| batch.par_iter().with_max_len(1).map(text).collect_into_vec(&mut next));
            ready.iter().try_for_each(|text| out.write_all(text))
        })?;
        ready = next;
    }
    ready.iter().try_for_each(|text| out.write_all(text))
}

/// Prints one function, or the top level with each function as a declaration. So that the text does not depend
/// on other functions, attributes stand in place of their groups, and numbered globals keep their numbers.
pub fn print_body(module: &Module, body: &BodyBuf) -> Vec<u8> {
    let tables = Tables::unnumbered(module);
    let mut writer = Writer::new(&tables);
    if Opcode::of(body, body.root()) == Some(Opcode::Module) {
        writer.header(module.extras, body.properties(body.root()));
        return writer.pieces(&Sections::of(body).pieces(body, 0), body, None);
    }
    writer.function(body, body.root());
    writer.out
}

fn text(write: impl for<'w, 't> FnOnce(&'w mut Writer<'t>) -> &'w mut Writer<'t>) -> String {
    String::from_utf8_lossy(&write(&mut Writer::new(&Tables::default())).out).into_owned()
}

/// A type, as LLVM IR spells it.
pub fn type_text(ty: Type) -> String {
    text(|writer| writer.ty(ty))
}

/// A string, with its quotes.
pub(crate) fn quoted(bytes: &[u8]) -> String {
    text(|writer| writer.string(bytes))
}
