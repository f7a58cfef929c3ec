//! What a dialect file says, with its names resolved. `docs/dialects.md` has the file format.

use dynpass_abi::{BranchRecord, EdgeRecord, FlowRecord, ViewRecord};
use dynpass_ir::{Attr, Name, name};

use crate::constraint::{AttributeConstraint, TypeConstraint};
use crate::format::Format;
use crate::verify::Rule;

/// The contents of one dialect file.
#[derive(Debug)]
pub struct Dialect {
    /// The prefix of its operations' names.
    pub name: String,
    /// One line about it; may be empty.
    pub summary: String,
    /// Its operations, in the file's order.
    pub operations: Vec<Operation>,
}

/// Everything that a dialect file says about one operation.
#[derive(Debug, Default)]
pub struct Operation {
    /// The full name, such as `arith.addi`.
    pub name: String,
    /// One line about it; may be empty.
    pub summary: String,
    /// The operand groups.
    pub operands: Vec<Group>,
    /// The result groups.
    pub results: Vec<Group>,
    /// The region groups.
    pub regions: Vec<Group>,
    /// The successor groups.
    pub successors: Vec<Group>,
    /// The inherent attributes, without the two that hold segment sizes.
    pub attributes: Vec<Attribute>,
    /// How its types depend on each other.
    pub relations: Vec<Relation>,
    /// The ABI's `TRAIT_` flags.
    pub traits: u64,
    /// The operations that may hold it; any, if this is empty.
    pub parents: Vec<String>,
    /// The operation that ends its blocks.
    pub terminator: Option<String>,
    /// The built-in rules that it must meet.
    pub(crate) rules: Vec<Rule>,
    /// What it does; all of it, if it has `TRAIT_KNOWN_EFFECTS`.
    pub effects: Vec<Effect>,
    /// The results that share storage with operands.
    pub views: Vec<ViewRecord>,
    /// The operands that go to successors.
    pub branches: Vec<BranchRecord>,
    /// The ends of its channels.
    pub flows: Vec<FlowRecord>,
    /// How control passes between it and its regions.
    pub edges: Vec<EdgeRecord>,
    /// Its custom syntax.
    pub syntax: Option<Format>,
    /// How its values are named in printed text.
    pub names: Vec<NameHint>,
    /// The prefix that operations in its regions may leave out.
    pub default_dialect: Option<String>,
    /// The file's keys and their values as written, with `like` expanded.
    pub source: Vec<(&'static str, String)>,
}

impl Operation {
    /// Whether it has any of these `TRAIT_` flags.
    pub fn has(&self, traits: u64) -> bool {
        self.traits & traits != 0
    }

    /// The position of an inherent attribute.
    pub fn attribute(&self, name: &str) -> Option<usize> {
        self.attributes.iter().position(|attribute| attribute.name == name)
    }

    /// The operand or result groups.
    pub fn groups(&self, side: Side) -> &[Group] {
        match side {
            Side::Operands => &self.operands,
            Side::Results => &self.results,
        }
    }

    /// What `name` names.
    pub(crate) fn part(&self, name: &str) -> Option<Part> {
        self.parts().find(|(candidate, _)| *candidate == name).map(|(_, part)| part)
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = (&str, Part)> {
        fn named(groups: &[Group], part: fn(usize) -> Part) -> impl Iterator<Item = (&str, Part)> {
            groups.iter().enumerate().map(move |(index, group)| (group.name.as_str(), part(index)))
        }
        let attributes = self.attributes.iter().enumerate();
        named(&self.operands, |index| Part::Values(Side::Operands, index))
            .chain(named(&self.results, |index| Part::Values(Side::Results, index)))
            .chain(named(&self.regions, Part::Regions))
            .chain(named(&self.successors, Part::Successors))
            .chain(attributes.map(|(index, attribute)| (attribute.name.as_str(), Part::Attribute(index))))
    }
}

/// Operands or results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The values that an operation uses.
    Operands,
    /// The values that it defines.
    Results,
}

impl Side {
    /// The attribute that holds the sizes of this side's groups.
    pub fn segments_attribute(self) -> Name {
        match self {
            Side::Operands => name!("operandSegmentSizes"),
            Side::Results => name!("resultSegmentSizes"),
        }
    }

    /// The trait of operations that have that attribute.
    pub fn segments_trait(self) -> u64 {
        match self {
            Side::Operands => dynpass_abi::TRAIT_OPERAND_SEGMENTS,
            Side::Results => dynpass_abi::TRAIT_RESULT_SEGMENTS,
        }
    }

    /// `operand` or `result`.
    pub fn noun(self) -> &'static str {
        match self {
            Side::Operands => "operand",
            Side::Results => "result",
        }
    }
}

/// A named part of an operation, by its position in the list of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A group of operands or results.
    Values(Side, usize),
    /// A group of regions.
    Regions(usize),
    /// A group of successors.
    Successors(usize),
    /// An inherent attribute.
    Attribute(usize),
}

/// A named run of operands, results, regions or successors.
#[derive(Clone, Debug)]
pub struct Group {
    /// The name by which the other keys refer to it.
    pub name: String,
    /// How many members it has.
    pub arity: Arity,
    /// The types that its values may have.
    pub constraint: TypeConstraint,
    /// The number of blocks that its regions may have.
    pub blocks: Blocks,
}

/// The size of a group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arity {
    /// Exactly one.
    One,
    /// None or one.
    Optional,
    /// Any number.
    Variadic,
    /// A list of lists, whose sizes are in this attribute.
    Nested(String),
}

/// How many blocks a region may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    /// Any number.
    Any,
    /// Exactly one.
    One,
    /// None or one.
    AtMostOne,
}

/// An inherent attribute.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// Its name.
    pub name: String,
    /// Its name, interned: its key among the operation's properties.
    pub key: Name,
    /// Whether it may be absent.
    pub optional: bool,
    /// The values that it may have.
    pub constraint: AttributeConstraint,
    /// The value that it takes when it is left out.
    pub default: Option<Attr>,
}

/// A chain of terms that stand for equal types.
#[derive(Clone, Debug)]
pub struct Relation {
    /// At least two terms.
    pub terms: Vec<Term>,
    /// Whether all members are compared with each other, and unknown sizes match any.
    pub loose: bool,
}

/// The types of a part of an operation, or types derived from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    /// Operands, results or an attribute.
    pub source: Part,
    /// What is made of its types.
    pub derivation: Derivation,
}

/// A function from types to types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    /// The type itself.
    Same,
    /// Its element type, or itself if it is a scalar.
    Element,
    /// Its element type, once for each element.
    Elements,
    /// `i1`, in its shape if it is a vector or tensor.
    Bool,
    /// The inputs of a function type.
    Inputs,
    /// The results of a function type.
    Outputs,
    /// A vector with its last size doubled.
    Doubled,
    /// A vector with its last size halved.
    Halved,
    /// A vector whose first size is the length of this array attribute.
    Shuffled(usize),
    /// Its shape, which is only compared.
    Shape,
    /// Its rank, which is only compared.
    Rank,
}

/// One thing that an operation does: the ABI's `EffectRecord`, with names as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    /// An `EFFECT_` code.
    pub kind: u32,
    /// The group that it touches; anything, if there is none.
    pub target: Option<(Side, usize)>,
    /// The state that it touches; memory, if there is none.
    pub resource: Option<String>,
    /// A `WHEN_` code.
    pub condition: u32,
    /// The attribute on which the condition depends.
    pub property: Option<String>,
}

/// A name for some of an operation's values in printed text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NameHint {
    /// The first result of a group has this name.
    Results(usize, String),
    /// Each result of a group has this name.
    EachResult(usize, String),
    /// The result is named after the number in `value`: `c4_i32`, `true`, `cst`.
    ArithConstant,
    /// The result is named after the index in `value`: `idx4`, `true`.
    IndexConstant,
    /// The result is named after the number in `value`: `c4`.
    SizeConstant,
    /// A constant times `vector.vscale` is named `c4_vscale`.
    ScaledConstant,
    /// The result is named after the symbol that the operation refers to.
    Symbol,
    /// The entry arguments are named after the operand groups: one name for those of the first group, and
    /// one for the rest.
    Arguments(String, String),
}

impl Arity {
    /// Whether the group may have more than one member.
    pub fn is_list(&self) -> bool {
        matches!(self, Self::Variadic | Self::Nested(_))
    }
}
