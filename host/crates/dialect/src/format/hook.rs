//! The native hooks that a format may name, and what each works on. The MLIR reader and printer hold their
//! code.

use super::{Argument, Directive, Types, Which};
use crate::schema::Operation;

keywords! {
    /// Irregular syntax that native code reads and prints.
    pub enum Hook {
        AffineAccess = "AffineAccess",
        AffineDmaStart = "AffineDmaStart",
        AffineDmaWait = "AffineDmaWait",
        AffineFor = "AffineFor",
        AffineIf = "AffineIf",
        AffineParallel = "AffineParallel",
        AlternativesOpSelectedRegion = "AlternativesOpSelectedRegion",
        ApplyRegisteredPassOptions = "ApplyRegisteredPassOptions",
        ArrowTypes = "ArrowTypes",
        BareMap = "BareMap",
        Choice = "Choice",
        ContinuousTileSizeTypes = "ContinuousTileSizeTypes",
        DimsAndSymbols = "DimsAndSymbols",
        DmaStart = "DmaStart",
        DynamicIndexList = "DynamicIndexList",
        ExecuteRegion = "ExecuteRegion",
        ForeachMatchSymbols = "ForeachMatchSymbols",
        Function = "Function",
        GlobalMemrefOpTypeAndInitialValue = "GlobalMemrefOpTypeAndInitialValue",
        KeywordDictionary = "KeywordDictionary",
        LinalgDestination = "LinalgDestination",
        LinalgGeneric = "LinalgGeneric",
        LinalgNamed = "LinalgNamed",
        MultitileSizesTypes = "MultitileSizesTypes",
        NestTraits = "NestTraits",
        OperationOpAttributes = "OperationOpAttributes",
        PackedOrDynamicIndexList = "PackedOrDynamicIndexList",
        RangeType = "RangeType",
        ResultsValueType = "ResultsValueType",
        ScfFor = "ScfFor",
        ScfForall = "ScfForall",
        ScfIf = "ScfIf",
        ScfParallel = "ScfParallel",
        ScfWhile = "ScfWhile",
        SelectTypes = "SelectTypes",
        SemiFunctionType = "SemiFunctionType",
        SequenceOpOperands = "SequenceOpOperands",
        SplitOp = "SplitOp",
        SwitchCases = "SwitchCases",
        SwitchOpCases = "SwitchOpCases",
        SymbolVisibility = "SymbolVisibility",
        TokenOrdering = "TokenOrdering",
        TosaIf = "TosaIf",
        TransformMatchDims = "TransformMatchDims",
        TypedInitialValue = "TypedInitialValue",
        VariableOpTypeOrInitialValue = "VariableOpTypeOrInitialValue",
        VectorMask = "VectorMask",
        VectorOuterProduct = "VectorOuterProduct",
        VectorTransfer = "VectorTransfer",
    }
}

/// What a hook works on.
enum Signature {
    /// One of these lists of arguments, with a letter for each: `o` operands, `a` an attribute, `t` types,
    /// `r` regions, `s` successors, `x` a string. A capital stands for `ref(...)`.
    Arguments(&'static [&'static str]),
    /// All of an operation that has this many groups of operands, of results and of regions.
    Whole(usize, usize, usize),
}

impl Hook {
    fn signature(self) -> Signature {
        use Signature::{Arguments, Whole};
        match self {
            Self::AffineAccess | Self::OperationOpAttributes => Arguments(&["oa"]),
            Self::AlternativesOpSelectedRegion | Self::ApplyRegisteredPassOptions => Arguments(&["ao"]),
            Self::ArrowTypes => Arguments(&["t"]),
            Self::BareMap | Self::SymbolVisibility => Arguments(&["a"]),
            Self::Choice => Arguments(&["axx"]),
            Self::ContinuousTileSizeTypes => Arguments(&["ttt"]),
            Self::DimsAndSymbols => Arguments(&["oA"]),
            Self::DynamicIndexList => Arguments(&["oa", "oaa", "oax"]),
            Self::ForeachMatchSymbols | Self::GlobalMemrefOpTypeAndInitialValue | Self::TypedInitialValue => {
                Arguments(&["aa"])
            }
            Self::MultitileSizesTypes => Arguments(&["tttt"]),
            Self::PackedOrDynamicIndexList => Arguments(&["ooa"]),
            Self::RangeType => Arguments(&["Tt"]),
            Self::ResultsValueType => Arguments(&["At"]),
            Self::SelectTypes => Arguments(&["tt"]),
            Self::SemiFunctionType => Arguments(&["tt", "ttx"]),
            Self::SequenceOpOperands => Arguments(&["otot"]),
            Self::SwitchCases => Arguments(&["ar"]),
            Self::SwitchOpCases => Arguments(&["Tsotasot"]),
            Self::TokenOrdering => Arguments(&["ot"]),
            Self::KeywordDictionary => Arguments(&[""]),
            Self::NestTraits | Self::TransformMatchDims | Self::VariableOpTypeOrInitialValue => {
                Arguments(&["aaa"])
            }
            Self::AffineFor => Whole(3, 1, 1),
            Self::AffineIf | Self::ScfIf | Self::ScfWhile => Whole(1, 1, 2),
            Self::AffineParallel => Whole(1, 1, 1),
            Self::AffineDmaStart | Self::AffineDmaWait | Self::DmaStart => Whole(1, 0, 0),
            Self::ExecuteRegion => Whole(0, 1, 1),
            Self::Function => Whole(0, 0, 1),
            Self::ScfFor | Self::ScfForall | Self::ScfParallel => Whole(4, 1, 1),
            Self::LinalgDestination | Self::LinalgGeneric | Self::LinalgNamed | Self::VectorMask => {
                Whole(2, 1, 1)
            }
            Self::TosaIf => Whole(2, 1, 2),
            Self::VectorOuterProduct => Whole(3, 1, 0),
            Self::VectorTransfer => Whole(4, 1, 0),
            Self::SplitOp => Whole(2, 1, 0),
        }
    }

    /// Whether the hook is all of an operation's syntax, and so takes no arguments but words.
    pub fn is_whole(self) -> bool {
        matches!(self.signature(), Signature::Whole(..))
    }

    pub(super) fn check(self, arguments: &[Argument], op: &Operation) -> Result<(), String> {
        let name = self.name();
        match self.signature() {
            Signature::Whole(operands, results, regions) => {
                if arguments.iter().any(|argument| letter(argument) != 'x') {
                    return Err(format!("`{name}` takes no arguments but words"));
                }
                let groups = (op.operands.len(), op.results.len(), op.regions.len());
                if groups == (operands, results, regions) && op.successors.is_empty() {
                    return Ok(());
                }
                Err(format!(
                    "`{name}` needs {operands} operand, {results} result and {regions} region groups"
                ))
            }
            Signature::Arguments(lists) => {
                let given: String = arguments.iter().map(letter).collect();
                if lists.contains(&given.as_str()) {
                    return Ok(());
                }
                let wanted: Vec<_> = lists[0].chars().map(noun).collect();
                Err(format!("`{name}` takes ({})", wanted.join(", ")))
            }
        }
    }
}

fn letter(argument: &Argument) -> char {
    let of = |directive: &Directive| match directive {
        Directive::Operands(Which::Group(_)) => 'o',
        Directive::Attribute { .. } => 'a',
        Directive::Types { of: Types { which: Which::Group(_), .. }, .. } => 't',
        Directive::Regions(Which::Group(_)) => 'r',
        Directive::Successors(Which::Group(_)) => 's',
        _ => '?',
    };
    match argument {
        Argument::Bound(directive) => of(directive),
        Argument::Seen(directive) => of(directive).to_ascii_uppercase(),
        Argument::Text(_) => 'x',
    }
}

fn noun(letter: char) -> String {
    let noun = match letter.to_ascii_lowercase() {
        'o' => "$operands",
        'a' => "$attribute",
        't' => "type($values)",
        'r' => "$regions",
        's' => "$successors",
        _ => "\"word\"",
    };
    if letter.is_ascii_uppercase() { format!("ref({noun})") } else { noun.to_owned() }
}
