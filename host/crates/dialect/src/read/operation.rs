//! Reads an operation's table, and works out its traits.

use dynpass_abi as abi;
use rustc_hash::FxHashMap;

use super::behaviour;
use super::constraint::Scope;
use super::parts::{attribute, group, region_group, trailing_variadic, value_group};
use super::relation::relation;
use super::table::{Entry, Value, fields, phrases};
use crate::error::{Result, unknown};
use crate::format::Format;
use crate::phrase::Phrase;
use crate::schema::{Arity, NameHint, Operation, Side};
use crate::verify::RULES;

const KEYS: [&str; 21] = [
    "like",
    "dialect",
    "summary",
    "operands",
    "results",
    "regions",
    "successors",
    "attributes",
    "types",
    "traits",
    "parents",
    "terminator",
    "verify",
    "effects",
    "views",
    "branches",
    "flow",
    "control",
    "syntax",
    "names",
    "default-dialect",
];

/// The values of an operation's keys, in the order of `KEYS`.
pub(super) type Fields<'a> = [Option<Value<'a>>; KEYS.len()];

/// Two traits that only decide whether segment sizes are stored. They are no part of the ABI.
const EQUAL_OPERANDS: u64 = 1 << 62;
const EQUAL_RESULTS: u64 = 1 << 63;

const TRAITS: [(&str, u64); 27] = [
    ("terminator", abi::TRAIT_TERMINATOR),
    ("return-like", abi::TRAIT_RETURN_LIKE),
    ("commutative", abi::TRAIT_COMMUTATIVE),
    ("constant", abi::TRAIT_CONSTANT),
    ("speculatable", abi::TRAIT_SPECULATABLE),
    ("elementwise", abi::TRAIT_ELEMENTWISE),
    ("recursive-effects", abi::TRAIT_RECURSIVE_EFFECTS),
    ("may-not-end", abi::TRAIT_MAY_NOT_END),
    ("pinned", abi::TRAIT_PINNED),
    ("positional", abi::TRAIT_POSITIONAL),
    ("concurrent", abi::TRAIT_CONCURRENT),
    ("isolated", abi::TRAIT_ISOLATED),
    ("graph-regions", abi::TRAIT_GRAPH_REGIONS),
    ("no-terminator", abi::TRAIT_NO_TERMINATOR),
    ("single-block", abi::TRAIT_SINGLE_BLOCK),
    ("symbol", abi::TRAIT_SYMBOL),
    ("symbol-table", abi::TRAIT_SYMBOL_TABLE),
    ("function", abi::TRAIT_FUNCTION),
    ("call", abi::TRAIT_CALL),
    ("affine-scope", abi::TRAIT_AFFINE_SCOPE),
    ("allocation-scope", abi::TRAIT_ALLOCATION_SCOPE),
    ("phi", abi::TRAIT_PHI),
    ("debug", abi::TRAIT_DEBUG),
    ("operand-segments", abi::TRAIT_OPERAND_SEGMENTS),
    ("result-segments", abi::TRAIT_RESULT_SEGMENTS),
    ("equal-operand-groups", EQUAL_OPERANDS),
    ("equal-result-groups", EQUAL_RESULTS),
];

/// Reads the operation `entry` of `dialect`, and adds its keys to `earlier`.
pub(super) fn read<'a>(
    dialect: &str,
    entry: Entry<'a>,
    scope: &Scope,
    earlier: &mut FxHashMap<&'a str, Fields<'a>>,
) -> Result<Operation> {
    if entry.key.is_empty() || !entry.key.bytes().all(|b| b.is_ascii_alphanumeric() || b"_.$".contains(&b)) {
        return Err(entry.fault("the name of an operation has only letters, digits, `_`, `$` and `.`"));
    }
    let values = inherit(entry, earlier)?;
    earlier.insert(entry.key, values);
    let [
        _,
        own_dialect,
        summary,
        operands,
        results,
        regions,
        successors,
        attributes,
        types,
        traits,
        rest @ ..,
    ] = values;
    let [parents, terminator, verify, effects, views, branches, flow, control, syntax, names, prefix] = rest;
    let name = |phrase: &mut Phrase| phrase.word("a name").map(str::to_owned);

    let dialect = own_dialect.map_or(Ok(dialect), super::dialect_name)?;

    let mut op = Operation {
        name: format!("{dialect}.{}", entry.key),
        summary: summary.map(Value::string).transpose()?.unwrap_or_default().to_owned(),
        operands: phrases(operands, |phrase| value_group(phrase, scope, Side::Operands))?,
        results: phrases(results, |phrase| value_group(phrase, scope, Side::Results))?,
        regions: trailing_variadic(regions, region_group)?,
        successors: trailing_variadic(successors, group)?,
        attributes: phrases(attributes, |phrase| attribute(phrase, scope))?,
        parents: phrases(parents, name)?,
        terminator: terminator.map(|value| value.phrase(name)).transpose()?,
        default_dialect: prefix.map(|value| value.phrase(name)).transpose()?,
        source: KEYS
            .into_iter()
            .zip(values)
            .skip(2)
            .filter_map(|(k, v)| Some((k, v?.source().into())))
            .collect(),
        ..Operation::default()
    };
    check_parts(&op, entry)?;
    let declared =
        phrases(traits, |phrase| phrase.choose("trait", &TRAITS))?.into_iter().fold(0, |a, b| a | b);
    op.traits = implied_traits(&op, declared, effects.is_some());
    op.relations = phrases(types, |phrase| relation(phrase, &op))?;
    op.rules = phrases(verify, |phrase| phrase.choose("rule", RULES))?;
    op.effects = phrases(effects, |phrase| behaviour::effect(phrase, &op))?;
    op.views = phrases(views, |phrase| behaviour::views(phrase, &op))?.concat();
    op.branches = phrases(branches, |phrase| behaviour::branch(phrase, &op))?;
    let mut channels = 0..;
    op.flows =
        phrases(flow, |phrase| behaviour::channel(phrase, &op, channels.next().unwrap_or(0)))?.concat();
    op.edges = phrases(control, |phrase| behaviour::edges(phrase, &op))?.concat();
    op.names = phrases(names, |phrase| name_hint(phrase, &op))?;
    op.syntax = match syntax {
        Some(text) if !text.string()?.is_empty() => Some(text.phrase(|phrase| Format::read(phrase, &op))?),
        _ => None,
    };
    Ok(op)
}

fn inherit<'a>(entry: Entry<'a>, earlier: &FxHashMap<&'a str, Fields<'a>>) -> Result<Fields<'a>> {
    let own = fields(entry.value.entries()?, KEYS)?;
    let Some(like) = own[0] else { return Ok(own) };
    let name = like.string()?;
    let model = earlier.get(name).ok_or_else(|| {
        let mut names: Vec<_> = earlier.keys().copied().collect();
        names.sort_unstable();
        like.fault(unknown("earlier operation", name, names))
    })?;
    Ok(std::array::from_fn(|key| own[key].or(model[key].filter(|_| KEYS[key] != "summary"))))
}

fn check_parts(op: &Operation, entry: Entry) -> Result<()> {
    let mut names: Vec<_> = op.parts().map(|(name, _)| name).collect();
    names.sort_unstable();
    if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(entry.fault(format!("two parts of this operation are called `{}`", pair[0])));
    }
    for group in &op.operands {
        if let Arity::Nested(sizes) = &group.arity
            && op.attribute(sizes).is_none()
        {
            return Err(
                entry.fault(format!("`{}` needs the attribute `{sizes}: dense-array(i32)`", group.name))
            );
        }
    }
    Ok(())
}

fn implied_traits(op: &Operation, declared: u64, lists_effects: bool) -> u64 {
    let mut traits = declared & !(EQUAL_OPERANDS | EQUAL_RESULTS) | abi::TRAIT_DESCRIBED;
    for (side, equal) in [(Side::Operands, EQUAL_OPERANDS), (Side::Results, EQUAL_RESULTS)] {
        let varying = op.groups(side).iter().filter(|group| group.arity != Arity::One).count();
        if varying > 1 && declared & equal == 0 {
            traits |= side.segments_trait();
        }
    }
    if lists_effects {
        traits |= abi::TRAIT_KNOWN_EFFECTS;
    }
    if op.terminator.is_some() {
        traits |= abi::TRAIT_SINGLE_BLOCK;
    }
    traits
}

fn name_hint(phrase: &mut Phrase, op: &Operation) -> Result<NameHint> {
    if phrase.peek().contains(':') {
        let group = behaviour::values(phrase, op, Side::Results)?;
        let hint = if phrase.eat("*") { NameHint::EachResult } else { NameHint::Results };
        phrase.expect(":")?;
        return Ok(hint(group, phrase.word("a name")?.to_owned()));
    }
    let schemes = [
        ("arith-constant", NameHint::ArithConstant),
        ("index-constant", NameHint::IndexConstant),
        ("size-constant", NameHint::SizeConstant),
        ("scaled-constant", NameHint::ScaledConstant),
        ("symbol", NameHint::Symbol),
        ("arguments", NameHint::Arguments(String::new(), String::new())),
    ];
    match phrase.choose("naming scheme", &schemes)? {
        NameHint::Arguments(..) => phrase.parenthesized(|phrase| {
            let first = phrase.word("a name")?.to_owned();
            phrase.expect(",")?;
            Ok(NameHint::Arguments(first, phrase.word("a name")?.to_owned()))
        }),
        scheme => Ok(scheme),
    }
}
