//! The top level, and the headers of functions.

use dynpass_ir::{Attr, Body, BodyBuf, Diagnostic, Dictionary, Name, Op, TypeKind, name};
use rustc_hash::FxHashSet;

use super::suspects::Suspects;
use super::{Checker, Verdict, blame, require};
use crate::opcode::Opcode;
use crate::properties::{bytes_of, list_of, numbers_of, reference, space_of, text_of, type_of};
use crate::types;

fn linkage(properties: Dictionary, is_defined: bool) -> Verdict {
    let linkage = text_of(properties, name!("linkage"));
    let fits =
        if is_defined { linkage != b"extern_weak" } else { matches!(linkage, b"external" | b"extern_weak") };
    let kind = if is_defined { "definition" } else { "declaration" };
    require!(fits, "is a {kind}, which cannot have the linkage '{}'", linkage.escape_ascii());
    require!(
        is_defined || properties.get(name!("comdat")).is_none(),
        "is a declaration, which cannot be in a comdat"
    );
    let is_local = matches!(linkage, b"private" | b"internal");
    require!(
        !is_local || properties.get(name!("visibility")).is_none(),
        "is local, so it cannot have a visibility"
    );
    Ok(())
}

impl Checker<'_> {
    pub(super) fn top_level(&mut self, top: &BodyBuf) -> Result<(), Diagnostic> {
        let mut names = FxHashSet::default();
        top.walk()
            .filter(|&op| !top.is_outlined(op))
            .try_for_each(|op| blame(top, op, self.entity(top, op, &mut names)))
    }

    /// `names` holds those of the types and comdats so far.
    fn entity(&mut self, top: &BodyBuf, op: Op, names: &mut FxHashSet<(Opcode, Name)>) -> Verdict {
        let opcode = Opcode::of(top, op).ok_or("is not LLVM IR")?;
        let properties = top.properties(op);
        let (ty, value) = (type_of(properties), properties.get(name!("value")));
        self.properties(opcode, properties)?;
        self.attachments(top.attributes(op))?;
        let name = match (opcode, ty.map(|ty| ty.kind())) {
            (Opcode::TypeDefinition, Some(TypeKind::Struct { name: Some(name), .. })) => name,
            (Opcode::Comdat, _) => Name::new(text_of(properties, name!("name"))),
            (Opcode::Metadata, _) => return self.numbered_nodes(properties, top.former_properties(op)),
            (Opcode::NamedMetadata, _) => {
                return list_of(properties, name!("nodes")).iter().try_for_each(|&node| self.node(node));
            }
            (Opcode::Global, _) if let Some(ty) = ty.filter(|&ty| types::is_element(ty)) => {
                linkage(properties, value.is_some())?;
                return value.map_or(Ok(()), |value| self.constant(ty, value));
            }
            (Opcode::Alias | Opcode::Ifunc, _) if let Some(value) = value => {
                linkage(properties, true)?;
                require!(!self.is_only_declared(value), "must point to a definition");
                return self.constant(types::pointer(space_of(properties)), value);
            }
            _ if opcode.is_instruction() => return Err("cannot stand outside a function".to_owned()),
            _ => return Err("is malformed".to_owned()),
        };
        require!(names.insert((opcode, name)), "defines '{name}' a second time");
        Ok(())
    }

    fn is_only_declared(&self, constant: Attr) -> bool {
        let module = self.definitions.module;
        let global = constant.as_symbol().and_then(|path| self.definitions.global(path[0]));
        global.is_some_and(|(op, properties)| match module.function(op) {
            Some(body) => body.body_block(body.root()).is_none(),
            None => properties.get(name!("value")).is_none(),
        })
    }

    fn numbered_nodes(&mut self, properties: Dictionary, former: Option<Dictionary>) -> Verdict {
        let (numbers, nodes) =
            (numbers_of(properties, name!("numbers")), list_of(properties, name!("nodes")));
        require!(numbers.clone().count() == nodes.len(), "needs a number for each node");
        let all = &self.definitions.nodes;
        let are_distinct =
            all.is_sorted_by(|a, b| a < b) && all.iter().all(|&number| u32::try_from(number).is_ok());
        require!(are_distinct, "needs distinct numbers of up to 32 bits");
        let former = former.filter(|_| self.definitions.suspects != Suspects::All).unwrap_or_default();
        let (passed, holds_symbols) = (list_of(former, name!("nodes")), properties.node().holds_symbol());
        numbers.zip(nodes).enumerate().try_for_each(|(index, (number, &node))| {
            if passed.get(index) == Some(&node) && !(holds_symbols && node.node().holds_symbol()) {
                return Ok(());
            }
            let node = if let Some(("distinct", &[inner])) = node.as_tagged() { inner } else { node };
            require!(reference(node).is_none(), "defines '!{number}' as another number");
            self.node(node).map_err(|fault| format!("{fault}, in '!{number}'"))
        })
    }

    pub(super) fn function_header(&mut self, body: &Body) -> Verdict {
        let root = body.root();
        let properties = body.properties(root);
        require!(Opcode::of(body, root) == Some(Opcode::Func), "is not LLVM IR");
        self.properties(Opcode::Func, properties)?;
        self.attachments(body.attributes(root))?;
        linkage(properties, body.body_block(root).is_some())?;
        let (inputs, _) =
            body.function_type(root).and_then(|ty| ty.signature()).ok_or("needs a function's type")?;
        require!(
            list_of(properties, name!("arg_attrs")).len() <= inputs.len(),
            "has more 'arg_attrs' than parameters"
        );
        if let addressed @ [_, ..] = list_of(properties, name!("address_taken")) {
            let names: FxHashSet<_> =
                body.child_blocks(root).skip(1).filter_map(|block| body.block_name(block)).collect();
            let exist = addressed.iter().all(|&name| names.contains(bytes_of(name)));
            require!(exist, "has the address taken of its entry block, or of a block that is gone");
        }
        Ok(())
    }
}
