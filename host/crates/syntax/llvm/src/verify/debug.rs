//! Debug information, where a fault would make LLVM drop all of it.
//!
//! A pass that moves code between functions must keep one rule above all. Following `inlinedAt` from a location
//! to its end, and then `scope` outwards, must lead to the subprogram of the function that holds it:
//!
//! ```text
//! define i32 @outer() !dbg !3 {
//!   %r = add i32 1, 2, !dbg !6        !6 = !DILocation(scope: !5)                   refused: !5 is @inner's
//!                                     !6 = !DILocation(scope: !5, inlinedAt: !7)    right, if !7 is in !3
//! ```

use dynpass_ir::llvm::{DebugNode, Metadata};
use dynpass_ir::{Attr, Body, BodyBuf, Diagnostic, Module, Op, Traits, name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::suspects::Suspects;
use super::{Checker, Verdict, blame, require};
use crate::opcode::Opcode;
use crate::properties::{list_of, text_of};

/// A module's debug nodes.
pub(super) struct DebugInfo {
    metadata: Metadata,
    /// The numbers of the units that `!llvm.dbg.cu` lists.
    units: FxHashSet<i64>,
}

/// What has been worked out about debug nodes, by their numbers.
#[derive(Default)]
pub(super) struct DebugCache {
    /// For a scope, its subprogram.
    subprograms: FxHashMap<i64, DebugNode>,
    /// For the location of an inlined call, the subprogram that it ends up in.
    hosts: FxHashMap<i64, DebugNode>,
}

impl DebugInfo {
    /// `None` without the flag "Debug Info Version": LLVM then ignores debug information, whatever it says.
    pub fn of(top: &Body) -> Option<Self> {
        let metadata = Metadata::of(top);
        let key = Attr::string("Debug Info Version");
        let is_version = |&flag: &Attr| metadata.tuple(flag).is_some_and(|flag| flag.get(1) == Some(&key));
        Metadata::named(top, "llvm.module.flags").into_iter().find(is_version)?;
        let units = Metadata::named(top, "llvm.dbg.cu").into_iter().filter_map(Attr::as_integer).collect();
        Some(Self { units, metadata })
    }

    /// Refuses two definitions with one subprogram, as copying a function leaves them.
    pub fn check_owners(&self, module: &Module) -> Result<(), Diagnostic> {
        let (top, mut seen) = (module.top(), FxHashSet::default());
        for (op, body) in module.functions().filter(|(_, body)| body.body_block(body.root()).is_some()) {
            if let Some(number) = body.attributes(body.root()).get(name!("dbg")).and_then(Attr::as_integer)
                && !seen.insert(number)
            {
                return Err(Diagnostic::op_error(
                    top,
                    op,
                    format!("has the subprogram '!{number}' of another function"),
                ));
            }
        }
        Ok(())
    }

    fn subprogram_of(&self, node: &DebugNode, cache: &mut DebugCache) -> Result<DebugNode, String> {
        let number = node.referent("scope");
        if let Some(known) = number.and_then(|number| cache.subprograms.get(&number)) {
            return Ok(*known);
        }
        // Blocks nest deeply, and the one around a new one is mostly known.
        let found = self.metadata.child(node, "scope").and_then(|scope| {
            let outer = scope.referent("scope").filter(|_| scope.kind == "DILexicalBlock");
            outer
                .and_then(|outer| cache.subprograms.get(&outer).copied())
                .or_else(|| self.metadata.subprogram(scope))
        });
        let found =
            found.ok_or_else(|| format!("has a '{}' whose scope is not in a subprogram", node.kind))?;
        cache.subprograms.extend(number.zip(Some(found)));
        Ok(found)
    }

    /// The subprogram that a location belongs to, once it has been inlined.
    fn host_of(&self, mut location: DebugNode, cache: &mut DebugCache) -> Result<DebugNode, String> {
        let mut calls = FxHashSet::default();
        let host = loop {
            require!(location.kind == "DILocation", "has a '{}' in place of a debug location", location.kind);
            let subprogram = self.subprogram_of(&location, cache)?;
            let Some(call) = self.metadata.child(&location, "inlinedAt") else { break subprogram };
            if let Some(host) = call.number.and_then(|number| cache.hosts.get(&number)) {
                break *host;
            }
            require!(
                call.number.is_none_or(|number| calls.insert(number)),
                "has a debug location that is inlined into itself"
            );
            location = call;
        };
        cache.hosts.extend(calls.into_iter().map(|number| (number, host)));
        Ok(host)
    }

    fn check_location(
        &self,
        location: Option<DebugNode>,
        own: &DebugNode,
        cache: &mut DebugCache,
    ) -> Result<DebugNode, String> {
        let location = location.ok_or("has a '!dbg' that is no debug location")?;
        let host = self.host_of(location, cache)?;
        let name = || host.string("name").unwrap_or_default();
        require!(
            host.number == own.number,
            "has a debug location of another function, '{}', without 'inlinedAt'",
            name()
        );
        Ok(location)
    }
}

impl Checker<'_> {
    pub(super) fn debug_information(&mut self, body: &BodyBuf, suspects: Suspects) -> Result<(), Diagnostic> {
        let (root, Some(info)) = (body.root(), &self.definitions.debug) else { return Ok(()) };
        let Some(attachment) = body.attributes(root).get(name!("dbg")) else { return Ok(()) };
        let own = info.metadata.debug_node(attachment).filter(|node| node.kind == "DISubprogram");
        let own =
            own.ok_or_else(|| Diagnostic::op_error(body, root, "has a '!dbg' that is no subprogram"))?;
        blame(body, root, header(info, &own, body.body_block(root).is_some()))?;
        // Finding a node waits for memory. In a loop that does nothing else, those waits overlap.
        let is_new = |op: Op| suspects == Suspects::All || body.is_annotated(op);
        let ops =
            body.walk().filter(|&op| is_new(op) || body.has(op, Traits::CALL) && suspects.contain(body, op));
        let attached: Vec<_> = ops.map(|op| (op, body.attributes(op).get(name!("dbg")))).collect();
        let nodes: Vec<_> =
            attached.iter().map(|&(_, location)| info.metadata.debug_node(location?)).collect();
        let mut previous = None;
        for ((op, location), node) in attached.into_iter().zip(nodes) {
            let verdict = match location {
                _ if body.has(op, Traits::DEBUG) => record(info, body, op, &own, &mut self.debug),
                None if matches!(Opcode::of(body, op), Some(Opcode::Call | Opcode::Invoke)) => {
                    self.call_without_location(body, op)
                }
                Some(_) if location != previous => info.check_location(node, &own, &mut self.debug).map(drop),
                _ => Ok(()),
            };
            blame(body, op, verdict)?;
            previous = location;
        }
        Ok(())
    }

    /// If the callee is inlined, its locations need one to be inlined at.
    fn call_without_location(&self, body: &Body, op: Op) -> Verdict {
        let name = body
            .operands(op)
            .first()
            .and_then(|&callee| body.constant(callee)?.as_symbol()?.first().copied());
        let Some((callee, properties)) = name.and_then(|name| self.definitions.global(name)) else {
            return Ok(());
        };
        let is_interposable =
            matches!(text_of(properties, name!("linkage")), b"weak" | b"linkonce" | b"extern_weak");
        let is_inlinable = self.definitions.module.function(callee).is_some_and(|callee| {
            callee.body_block(callee.root()).is_some()
                && callee.attributes(callee.root()).get(name!("dbg")).is_some()
        });
        require!(
            is_interposable || !is_inlinable,
            "calls a function with debug information from another, so it needs a '!dbg' location"
        );
        Ok(())
    }
}

fn header(info: &DebugInfo, subprogram: &DebugNode, is_definition: bool) -> Verdict {
    require!(
        subprogram.is_distinct || !is_definition,
        "is a definition, so its subprogram must be 'distinct'"
    );
    require!(
        !subprogram.is_distinct || is_definition,
        "is a declaration, so its subprogram cannot be 'distinct'"
    );
    if let Some(unit) = info.metadata.child(subprogram, "unit").and_then(|unit| unit.number) {
        require!(
            info.units.contains(&unit),
            "is in the compile unit '!{unit}', which '!llvm.dbg.cu' does not list"
        );
    }
    Ok(())
}

/// A record's variable or label must be of the subprogram that its location is in.
fn record(info: &DebugInfo, body: &Body, op: Op, own: &DebugNode, cache: &mut DebugCache) -> Verdict {
    let properties = body.properties(op);
    let arguments = list_of(properties, name!("arguments"));
    let location = match properties.get(name!("intrinsic")) {
        Some(_) => body.attributes(op).get(name!("dbg")),
        None => arguments.last().copied(),
    };
    let location = info.metadata.debug_node(location.ok_or("needs a '!dbg' location")?);
    let location = info.check_location(location, own, cache)?;
    let mut nodes = arguments.iter().filter_map(|&argument| info.metadata.debug_node(argument));
    let subject = nodes.find(|node| matches!(node.kind, "DILocalVariable" | "DILabel"));
    let subject = subject.ok_or("needs a variable or a label")?;
    require!(
        info.subprogram_of(&subject, cache)?.number == info.subprogram_of(&location, cache)?.number,
        "describes '{}', which is of another subprogram than its location",
        subject.string("name").unwrap_or_default()
    );
    Ok(())
}
