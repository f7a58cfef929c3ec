//! What plugins ask about a unit, and what they report through it.

use dynpass_abi::{self as abi, NONE, Slice, Text, UseRecord};
use dynpass_ir::graph::Lists;
use dynpass_ir::{Attr, Diagnostic, Note, Op, Scope, Severity, Type, name};
use dynpass_syntax::{attribute_text, codec, parse_attribute};

use super::checks;
use super::{Checked, Unit};
use crate::{Graph, selection};

fn owned(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl Unit<'_> {
    pub(super) fn parse_type(&self, text: &[u8]) -> u32 {
        codec(self.call.format).parse_type(&owned(text), self.top()).map_or(NONE, Type::id)
    }

    pub(super) fn parse_attribute(&self, text: &[u8]) -> u32 {
        Attr::to_raw(parse_attribute(&owned(text)).ok())
    }

    pub(super) fn print_node(&mut self, id: u32) -> Checked<Text> {
        self.returned.text = match checks::type_of(id) {
            Ok(ty) => codec(self.call.format).print_type(ty),
            Err(_) => attribute_text(checks::attribute(id)?),
        };
        Ok(Text::of(self.returned.text.as_bytes()))
    }

    pub(super) fn resolve(&self, from: u32, symbol: u32) -> Checked<u32> {
        let (from, symbol) = (self.op(from)?, checks::attribute(symbol)?);
        let scope = Scope::new(self.top(), self.symbols(), self.declaration.map(|op| (op, self.body())));
        Ok(Op::to_raw(scope.resolve_at_top_level(from, symbol)))
    }

    pub(super) fn is_selected(&self, op: u32) -> Checked<bool> {
        let op = checks::live_op(self.top(), op)?;
        Ok(selection::exemption(&self.call.context, self.call.optimizes, self.top(), op).is_none())
    }

    pub(super) fn uses(&mut self, value: u32) -> Checked<Slice> {
        let value = self.value(value)?;
        if let Ok(body) = self.edit() {
            self.returned.uses =
                body.uses(value).iter().map(|at| UseRecord { op: at.op.as_u32(), index: at.index }).collect();
            return Ok(Slice::of(&self.returned.uses));
        }
        let uses = self.frozen_uses.take().unwrap_or_else(|| {
            let body = self.body();
            let record = |op: Op| {
                body.operands(op)
                    .iter()
                    .zip(0..)
                    .map(move |(value, index)| (value.as_u32(), UseRecord { op: op.as_u32(), index }))
            };
            Lists::new(body.value_bound(), body.walk().flat_map(record))
        });
        Ok(Slice::of(self.frozen_uses.insert(uses).of(value.as_u32())))
    }

    pub(super) fn is_heard(&self, severity: u32) -> bool {
        match severity {
            abi::SEVERITY_REMARK => self.call.context.wanted.remarks,
            abi::SEVERITY_MISSED => self.call.context.wanted.missed,
            _ => true,
        }
    }

    pub(super) fn emit_at_op(&mut self, severity: u32, op: u32, message: &[u8]) -> Checked<bool> {
        let (body, op) = (self.body(), self.any_op(op)?);
        self.emit(severity, body.nearest_position(op), body.debug_location(op), message)
    }

    pub(super) fn emit_at_value(&mut self, severity: u32, value: u32, message: &[u8]) -> Checked<bool> {
        let (body, value) = (self.body(), self.value(value)?);
        let holder = || body.nearest_position(body.block_parent(body.defining_block(value)?)?);
        let (origin, definer) = (body.value_origin(value), body.defining_op(value));
        // A parameter of LLVM IR has no location, but its function has.
        let function = || body.attributes(body.root()).get(name!("dbg"));
        let location =
            definer.map_or_else(|| origin.location.or_else(function), |op| body.debug_location(op));
        self.emit(severity, origin.position.or_else(holder), location, message)
    }

    fn emit(
        &mut self,
        code: u32,
        position: Option<u32>,
        location: Option<Attr>,
        message: &[u8],
    ) -> Checked<bool> {
        let message = owned(message);
        let severity = match code {
            abi::SEVERITY_ERROR => Severity::Error,
            abi::SEVERITY_WARNING => Severity::Warning,
            abi::SEVERITY_REMARK => Severity::Remark,
            abi::SEVERITY_MISSED => Severity::Missed,
            abi::SEVERITY_NOTE => {
                if let Some((_, last)) =
                    self.output.diagnostics.last_mut().filter(|_| self.is_last_message_kept)
                {
                    last.notes.push(Note { position, location, message });
                }
                return Ok(true);
            }
            _ => return Err(format!("{code} is not a severity")),
        };
        self.is_last_message_kept = self.is_heard(code);
        if self.is_last_message_kept {
            self.output.diagnostics.push((
                self.declaration,
                Diagnostic { severity, position, location, message, notes: Vec::new() },
            ));
        }
        Ok(true)
    }

    pub(super) fn count(&mut self, name: &[u8], amount: u64) {
        match self
            .output
            .counters
            .iter_mut()
            .find(|(owner, known, _)| *owner == self.declaration && known.as_bytes() == name)
        {
            Some((_, _, total)) => *total = total.saturating_add(amount),
            None => self.output.counters.push((self.declaration, owned(name), amount)),
        }
    }

    pub(super) fn add_graph(&mut self, title: &[u8], dot: &[u8]) {
        if self.call.context.wanted.graphs {
            self.output.graphs.push((self.declaration, Graph { title: owned(title), dot: owned(dot) }));
        }
    }

    /// Records the pass's fault, unless it has an earlier one.
    pub(super) fn fail(&mut self, message: String) {
        self.output.fault.get_or_insert((
            self.declaration,
            if message.is_empty() { "failed".to_owned() } else { message },
        ));
    }

    pub(super) fn fault(&self) -> Text {
        self.output.fault.as_ref().map_or(Text::EMPTY, |(_, message)| Text::of(message.as_bytes()))
    }
}
