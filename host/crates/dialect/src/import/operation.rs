//! Writes the table of one operation.

use super::attributes::Enums;
use super::records::Record;
use super::traits::Traits;
use super::types::Constraints;
use super::{list, quoted};

/// A group of operands or results.
pub(super) struct ValueGroup {
    pub name: String,
    pub is_single: bool,
    phrase: String,
}

/// The parts of an operation, as phrases of a dialect file.
#[derive(Default)]
pub(super) struct Parts<'a> {
    pub operands: Vec<ValueGroup>,
    pub results: Vec<ValueGroup>,
    pub regions: Vec<String>,
    /// The effects that decorate the parts, each with the group that it is on.
    pub effects: Vec<(Option<String>, Record<'a>)>,
    attributes: Vec<String>,
    /// The attributes whose custom syntax we do not know.
    unspellable: Vec<String>,
}

/// An operation's keys, in pieces that can be left out one by one.
pub(super) struct Table {
    pub parts: String,
    pub relations: Vec<String>,
    pub behaviour: String,
    /// The assembly format, or why there is none.
    pub syntax: Result<String, String>,
}

pub(super) fn table(op: Record, constraints: &mut Constraints, enums: &mut Enums) -> Table {
    let parts = Parts::of(op, constraints, enums);
    let traits = Traits::of(op);
    let phrases = |groups: &[ValueGroup]| groups.iter().map(|group| group.phrase.clone()).collect::<Vec<_>>();
    let successors: Vec<_> = (op.arguments("successors").enumerate())
        .map(|(at, (name, kind))| {
            name_or(name, "successor", at) + if kind.is("VariadicSuccessor") { "*" } else { "" }
        })
        .collect();
    let groups = [
        list("operands", &phrases(&parts.operands)),
        list("results", &phrases(&parts.results)),
        list("regions", &parts.regions),
        list("successors", &successors),
        list("attributes", &parts.attributes),
    ];

    let effects = traits.effects(&parts);
    let mut behaviour = list("traits", &traits.words(&parts, effects.is_some()));
    behaviour += &list("parents", &traits.operations("HasParent"));
    if let [terminator] = traits.operations("SingleBlockImplicitTerminator").as_slice() {
        behaviour += &format!("terminator = {}\n", quoted(terminator));
    }
    behaviour += &match effects.as_deref() {
        Some([]) => "effects = []\n".to_owned(),
        effects => list("effects", effects.unwrap_or_default()),
    };
    behaviour.extend(traits.default_dialect().map(|name| format!("default-dialect = {}\n", quoted(name))));
    // MLIR names the results of an operation that has several, unless C++ does.
    if parts.results.len() > 1 && !traits.has("OpAsmOpInterface::Trait") {
        let named = op.arguments("results").filter_map(|(name, _)| name);
        behaviour += &list("names", &named.map(|name| format!("{name}: {name}")).collect::<Vec<_>>());
    }
    Table {
        parts: groups.concat(),
        relations: traits.relations(&parts),
        behaviour,
        syntax: syntax(op, &parts),
    }
}

fn name_or(name: Option<&str>, kind: &str, position: usize) -> String {
    name.map_or_else(|| format!("{kind}{position}"), str::to_owned)
}

impl<'a> Parts<'a> {
    fn of(op: Record<'a>, constraints: &mut Constraints, enums: &mut Enums) -> Self {
        let mut parts = Self::default();
        for (position, (name, record)) in op.arguments("arguments").enumerate() {
            let name = name_or(name, "operand", position);
            let constraint = record.record("constraint").unwrap_or(record);
            let is_operand = constraint.is("TypeConstraint");
            parts.decorate(is_operand.then_some(&name), record);
            if is_operand {
                parts.operands.push(value_group(name, constraint, constraints));
            } else if !constraint.is("DerivedAttr") {
                let attribute = enums.attribute(&name, constraint);
                parts.attributes.push(attribute.phrase);
                parts.unspellable.extend((!attribute.has_syntax).then_some(name));
            }
        }
        let only_one = op.arity("results") == 1;
        for (position, (name, record)) in op.arguments("results").enumerate() {
            let is_free = only_one && op.arguments("arguments").all(|(name, _)| name != Some("result"));
            let name = name_or(name.or(is_free.then_some("result")), "result", position);
            parts.decorate(Some(&name), record);
            parts.results.push(value_group(name, record.record("constraint").unwrap_or(record), constraints));
        }
        parts.regions = op
            .arguments("regions")
            .enumerate()
            .map(|(at, (name, kind))| region(name_or(name, "region", at), kind))
            .collect();
        parts
    }

    fn decorate(&mut self, target: Option<&String>, record: Record<'a>) {
        let effects = record.records("decorators").filter(|decorator| decorator.is("SideEffect"));
        self.effects.extend(effects.map(|effect| (target.cloned(), effect)));
    }
}

fn value_group(name: String, record: Record, constraints: &mut Constraints) -> ValueGroup {
    let mark = match () {
        () if record.is("VariadicOfVariadic") => format!("*[{}]", record.text("segmentAttrName")),
        () if record.is("Variadic") => "*".to_owned(),
        () if record.is("Optional") => "?".to_owned(),
        () => String::new(),
    };
    let phrase = match constraints.constraint(record).as_str() {
        "any" => format!("{name}{mark}"),
        constraint => format!("{name}{mark}: {constraint}"),
    };
    ValueGroup { name, is_single: mark.is_empty(), phrase }
}

fn region(name: String, record: Record) -> String {
    let mark = if record.is("VariadicRegion") { "*" } else { "" };
    let blocks = match record.text("summary") {
        "region with 1 blocks" => ": block",
        "region with at most 1 blocks" => ": block?",
        _ => "",
    };
    format!("{name}{mark}{blocks}")
}

fn syntax(op: Record, parts: &Parts) -> Result<String, String> {
    let format = op.text("assemblyFormat");
    if format.is_empty() {
        let is_native = op.number("hasCustomAssemblyFormat") != 0;
        return Err(
            if is_native { "its syntax is written in C++" } else { "it has no custom syntax" }.to_owned()
        );
    }
    let variables = || {
        format
            .split('$')
            .skip(1)
            .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
    };
    if let Some(name) = variables().find(|name| parts.unspellable.iter().any(|known| known == name)) {
        return Err(format!("the syntax of its attribute `{name}` is written in C++"));
    }
    // Hooks take C++ expressions as strings. Their last word says all that ours need.
    let pieces = format.split('"').enumerate().map(|(at, piece)| match at % 2 {
        0 => piece.to_owned(),
        _ => format!("\"{}\"", piece.rsplit("::").next().unwrap_or(piece)),
    });
    let text = pieces.collect::<String>().replace("`\n`", "`\\n`");
    Ok(text.split_whitespace().collect::<Vec<_>>().join(" ").replace(", \"{}\"", ""))
}
