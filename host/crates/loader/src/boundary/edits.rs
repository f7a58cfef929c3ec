//! The edits that plugins ask for. Each checks everything before it changes anything.

use dynpass_abi::{NONE, OpSpec, Place, Replacement, Slice};
use dynpass_ir::{Attr, Block, BodyBuf, Format, Name, NewOp, Op, Origin, Symbols, Value, name};

use super::checks::{self, ensure};
use super::{Checked, Unit};
use crate::top_level::Request;

/// More regions than any real operation has; a count beyond it is surely a mistake.
const REGION_LIMIT: u32 = 1 << 24;

fn inserted(values: &[Value], index: u32, value: Value) -> Vec<Value> {
    let (before, after) = values.split_at(index as usize);
    [before, &[value], after].concat()
}

fn insert_all(body: &mut BodyBuf, ops: &[Op], block: Block, before: Option<Op>) {
    for &op in ops {
        body.insert(op, block, before);
    }
}

impl Unit<'_> {
    fn apply(&mut self, edit: impl FnOnce(&mut BodyBuf)) -> Checked<bool> {
        edit(self.edit()?);
        Ok(true)
    }

    /// Applies an edit that places, moves, renames or erases these operations.
    fn apply_to_symbols(&mut self, ops: &[Op], edit: impl FnOnce(&mut BodyBuf)) -> Checked<bool> {
        let Some(module) = self.edit_module() else { return self.apply(edit) };
        module.reindex(ops, Symbols::remove);
        edit(module.top_beside_symbols());
        module.reindex(ops, Symbols::insert);
        Ok(true)
    }

    /// Applies an edit to whole blocks, after which the symbols are indexed anew.
    fn apply_to_blocks(&mut self, edit: impl FnOnce(&mut BodyBuf)) -> Checked<bool> {
        match self.edit_module() {
            Some(module) => edit(module.top_mut()),
            None => edit(self.edit()?),
        }
        Ok(true)
    }

    pub(super) fn create_op(
        &mut self,
        spec: &OpSpec,
        name: &[u8],
        [operands, types, successors]: [&[u32]; 3],
        place: Place,
    ) -> Checked<u32> {
        // Copied, since a plugin in C may pass lists that lie in the very table that is about to grow.
        let (operands, successors) = (&self.values(operands)?.to_vec(), &self.blocks(successors)?.to_vec());
        let definition = self.definition(name)?;
        let (block, before) = self.place(place)?;
        let types = types.iter().map(|&id| checks::type_of(id)).collect::<Checked<Vec<_>>>()?;
        let dictionaries = (checks::dictionary(spec.properties)?, checks::dictionary(spec.attributes)?);
        let (properties, attributes) =
            definition.rules().map_or(dictionaries, |rules| rules.normalize(dictionaries.0, dictionaries.1));
        ensure(spec.region_count < REGION_LIMIT, "that is too many regions")?;
        let given = (spec.origin != NONE).then(|| self.any_op(spec.origin)).transpose()?;

        let body = self.edit()?;
        let like = given.or(before).or(body.last_op(block)).or(body.block_parent(block));
        let origin = like.map(|op| body.origin(op)).unwrap_or_default();
        let results: Vec<_> = types.into_iter().map(|ty| body.new_value(ty)).collect();
        let regions: Vec<_> = (0..spec.region_count).map(|_| body.new_region()).collect();
        let op = body.new_op(&NewOp {
            definition,
            operands,
            results: &results,
            successors,
            regions: &regions,
            properties,
            attributes,
            origin,
        });
        self.apply_to_symbols(&[op], |body| body.insert(op, block, before))?;
        Ok(op.as_u32())
    }

    pub(super) fn request_symbol(&mut self, spec: &OpSpec, name: &[u8], is_fresh: bool) -> Checked<u32> {
        self.edit()?;
        let is_plain = spec.operands.len == 0 && spec.result_types.len == 0 && spec.successors.len == 0;
        ensure(is_plain, "a requested symbol has no operands, results or successors")?;
        ensure(spec.region_count < REGION_LIMIT, "that is too many regions")?;
        let definition = self.definition(name)?;
        let (properties, attributes) =
            (checks::dictionary(spec.properties)?, checks::dictionary(spec.attributes)?);
        let mut name =
            properties.get(name!("sym_name")).and_then(Attr::as_name).ok_or("it has no `sym_name`")?;
        let top = self.top();
        let owner = self.declaration.unwrap_or(top.root());
        let scope = top.parent(owner).unwrap_or(owner);
        if is_fresh {
            // No other unit makes these names, so they do not depend on the order in which the units run.
            let numbered =
                |count| Name::new([name.bytes(), format!(".{}.{count}", owner.index()).as_bytes()].concat());
            let mut count = self.fresh_names;
            while self.symbols().get(scope, numbered(count)).is_some() {
                count += 1;
            }
            (name, self.fresh_names) = (numbered(count), count + 1);
        }
        let properties = properties.with(name!("sym_name"), name);
        let (properties, attributes) = definition
            .rules()
            .map_or((properties, attributes), |rules| rules.normalize(properties, attributes));
        let op = NewOp { properties, attributes, origin: Origin::default(), ..NewOp::of(definition) };
        self.output.requests.push(Request { owner, scope, name, op, region_count: spec.region_count });
        Ok(Attr::symbol(name).id())
    }

    pub(super) fn clone_ops(
        &mut self,
        source: Option<&BodyBuf>,
        ops: &[u32],
        mapping: &[Replacement],
        place: Place,
    ) -> Checked<Slice> {
        let originals = source.unwrap_or(self.body());
        let ops = ops.iter().map(|&op| checks::live_op(originals, op)).collect::<Checked<Vec<_>>>()?;
        let mapping = checks::pairs(originals, self.body(), mapping)?;
        let (block, before) = self.place(place)?;
        if source.is_none() {
            self.check_nesting(ops.iter().copied(), self.body().block_parent(block))?;
        }
        let copies = match self.edit_module().filter(|_| source.is_none()) {
            Some(module) => module.copy_top_level(&ops, &mapping),
            None => self.edit()?.copy_ops(source, &ops, &mapping),
        };
        self.apply_to_symbols(&copies, |body| insert_all(body, &copies, block, before))?;
        self.returned.ops = copies;
        Ok(Slice::of(&self.returned.ops))
    }

    pub(super) fn move_ops(&mut self, ops: &[u32], place: Place) -> Checked<bool> {
        let ops = ops.iter().map(|&op| self.op(op)).collect::<Checked<Vec<_>>>()?;
        let (body, (block, mut before)) = (self.body(), self.place(place)?);
        let parent = body.block_parent(block);
        let holds_the_place =
            |&op: &Op| !body.regions(op).is_empty() && parent.is_some_and(|parent| body.contains(op, parent));
        ensure(!ops.iter().any(holds_the_place), "an operation cannot move into itself")?;
        self.check_nesting(ops.iter().copied(), parent)?;
        // The place may be given by one of the operations that move.
        if before.is_some_and(|before| ops.contains(&before)) {
            let moving: rustc_hash::FxHashSet<Op> = ops.iter().copied().collect();
            before = std::iter::successors(before, |&op| body.next(op)).find(|op| !moving.contains(op));
        }
        self.apply_to_symbols(&ops, |body| insert_all(body, &ops, block, before))
    }

    pub(super) fn erase_ops(&mut self, ops: &[u32]) -> Checked<bool> {
        for &op in ops {
            ensure(
                self.any_op(op)? != self.body().root(),
                "the root cannot be erased; a function is erased from the top level",
            )?;
        }
        let ops: Vec<Op> = ops.iter().map(|&op| Op::from_u32(op)).collect();
        self.apply_to_symbols(&ops, |body| {
            for &op in &ops {
                if !body.is_erased(op) {
                    body.erase(op);
                }
            }
        })
    }

    pub(super) fn set_operand(&mut self, op: u32, index: u32, value: u32) -> Checked<bool> {
        let (op, value) = (self.op(op)?, self.value(value)?);
        ensure((index as usize) < self.body().operands(op).len(), "the operation has no such operand")?;
        self.apply(|body| body.set_operand(op, index as usize, value))
    }

    pub(super) fn set_operands(&mut self, op: u32, values: &[u32]) -> Checked<bool> {
        let (op, values) = (self.inner_op(op)?, self.values(values)?.to_vec());
        self.apply(|body| body.set_operands(op, &values))
    }

    pub(super) fn set_successors(&mut self, op: u32, blocks: &[u32]) -> Checked<bool> {
        let (op, blocks) = (self.inner_op(op)?, self.blocks(blocks)?.to_vec());
        self.apply(|body| body.set_successors(op, &blocks))
    }

    /// Changes an operation. Where the whole module is at hand, a function and its declaration change together.
    fn apply_to_header(&mut self, op: u32, edit: impl Fn(&mut BodyBuf, Op)) -> Checked<bool> {
        let op = self.op(op)?;
        if let Some(function) = self.edit_module().and_then(|module| module.function_mut(op)) {
            edit(function, function.root());
        }
        self.apply_to_symbols(&[op], |body| edit(body, op))?;
        if op == self.body().root()
            && let Some((module, declaration)) = self.edit_declaration()
        {
            module.reindex(&[declaration], Symbols::remove);
            edit(module.top_beside_symbols(), declaration);
            module.reindex(&[declaration], Symbols::insert);
        }
        Ok(true)
    }

    pub(super) fn set_properties(&mut self, op: u32, dictionary: u32) -> Checked<bool> {
        let properties = checks::dictionary(dictionary)?;
        self.apply_to_header(op, |body, op| body.set_properties(op, properties))
    }

    pub(super) fn set_attributes(&mut self, op: u32, dictionary: u32) -> Checked<bool> {
        let attributes = checks::dictionary(dictionary)?;
        self.apply_to_header(op, |body, op| body.set_attributes(op, attributes))
    }

    pub(super) fn set_location(&mut self, op: u32, location: u32) -> Checked<bool> {
        let location = (location != NONE).then(|| checks::attribute(location)).transpose()?;
        ensure(
            location.is_none_or(|location| location.node().is_location()),
            "the attribute is not a location",
        )?;
        self.apply_to_header(op, |body, op| body.set_origin(op, Origin { location, ..body.origin(op) }))
    }

    pub(super) fn replace_values(&mut self, replacements: &[Replacement]) -> Checked<bool> {
        let pairs = checks::pairs(self.body(), self.body(), replacements)?;
        self.apply(|body| body.replace_values(&pairs))
    }

    pub(super) fn add_result(&mut self, op: u32, index: u32, ty: u32) -> Checked<u32> {
        let (op, ty) = (self.inner_op(op)?, checks::type_of(ty)?);
        let body = self.edit()?;
        ensure(index as usize <= body.results(op).len(), "the index is past the end of the results")?;
        let value = body.new_value(ty);
        body.set_results(op, &inserted(body.results(op), index, value));
        Ok(value.as_u32())
    }

    pub(super) fn add_argument(&mut self, block: u32, index: u32, ty: u32) -> Checked<u32> {
        let (block, ty) = (self.block(block)?, checks::type_of(ty)?);
        let body = self.edit()?;
        ensure(index as usize <= body.arguments(block).len(), "the index is past the end of the arguments")?;
        let value = body.new_value(ty);
        body.set_arguments(block, &inserted(body.arguments(block), index, value));
        Ok(value.as_u32())
    }

    pub(super) fn constant(&mut self, ty: u32, attribute: u32) -> Checked<u32> {
        ensure(self.call.format == Format::Llvm, "only LLVM IR has constants without an operation")?;
        let (ty, attribute) = (checks::type_of(ty)?, checks::attribute(attribute)?);
        Ok(self.edit()?.constant_value(ty, attribute).as_u32())
    }

    pub(super) fn erase_values(&mut self, values: &[u32]) -> Checked<bool> {
        let values = self.values(values)?.to_vec();
        self.apply(|body| body.erase_values(&values))
    }

    pub(super) fn set_type(&mut self, value: u32, ty: u32) -> Checked<bool> {
        let (value, ty) = (self.defined_value(value)?, checks::type_of(ty)?);
        self.apply(|body| body.set_type(value, ty))
    }

    pub(super) fn set_value_name(&mut self, value: u32, name: &[u8]) -> Checked<bool> {
        let (value, name) = (self.defined_value(value)?, name.to_vec());
        self.apply(|body| body.set_value_name(value, &name))
    }

    pub(super) fn create_block(&mut self, region: u32, before: u32) -> Checked<u32> {
        let (region, before) = self.block_place(region, before)?;
        let body = self.edit()?;
        let block = body.new_block();
        body.insert_block(block, region, before);
        Ok(block.as_u32())
    }

    pub(super) fn clone_region(
        &mut self,
        source: Option<&BodyBuf>,
        from: u32,
        mapping: &[Replacement],
        to: u32,
    ) -> Checked<bool> {
        let originals = source.unwrap_or(self.body());
        let (from, to) = (checks::live_region(originals, from)?, checks::live_region(self.body(), to)?);
        let mapping = checks::pairs(originals, self.body(), mapping)?;
        let mut inside = originals
            .blocks(from)
            .flat_map(|block| originals.ops(block))
            .flat_map(|op| originals.walk_from(op));
        ensure(
            !inside.any(|op| originals.is_outlined(op)),
            "the region holds functions; copy those with `clone_ops`",
        )?;
        drop(inside);
        self.apply_to_blocks(|body| body.copy_region(source, from, &mapping, to))
    }

    pub(super) fn move_block(&mut self, block: u32, region: u32, before: u32) -> Checked<bool> {
        let (body, block, (region, before)) =
            (self.body(), self.block(block)?, self.block_place(region, before)?);
        let parent = body.owner_of(region);
        let is_inside =
            std::iter::successors(parent, |&op| body.parent(op)).any(|op| body.block_of(op) == Some(block));
        ensure(!is_inside, "a block cannot move into itself")?;
        self.check_nesting(body.ops(block), parent)?;
        self.apply_to_blocks(|body| body.insert_block(block, region, before))
    }

    pub(super) fn erase_blocks(&mut self, blocks: &[u32]) -> Checked<bool> {
        let blocks = self.blocks(blocks)?.to_vec();
        self.apply_to_blocks(|body| {
            for block in blocks {
                if body.region_of(block).is_some() {
                    body.erase_block(block);
                }
            }
        })
    }

    pub(super) fn set_block_name(&mut self, block: u32, name: &[u8]) -> Checked<bool> {
        let (block, name) = (self.block(block)?, name.to_vec());
        self.apply(|body| body.set_block_name(block, &name))
    }
}
