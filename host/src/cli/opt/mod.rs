//! `dynpass opt`: the flags of `mlir-opt` and `opt`, turned into a run.
#![allow(clippy::unit_arg, reason = "it keeps each flag of the table to a line")]

mod passes;

use std::ffi::OsString;
use std::path::PathBuf;

use dynpass_engine::pipeline::Selection;
use dynpass_engine::{Error, Pipeline, nearest};
use regex_lite::Regex;

use self::passes::Request;
use super::console::{self, Outcome};
use super::output::Destination;
use super::run::files::Input;
use super::run::inspect::ALL;
use super::run::{Options, Run, attempts};
use super::shared::{PluginFlags, seconds};

const EXAMPLES: &str = "Examples:
  dynpass opt --cse --split-input-file test.mlir
  dynpass opt -S -passes='function(objc-arc)' < test.ll";

/// What the flags have asked for.
#[derive(Default)]
struct Settings {
    input: Option<PathBuf>,
    output: Option<PathBuf>,
    passes: Vec<Request>,
    plugins: PluginFlags,
    options: Options,
    /// Whether the flags are those of `opt`, which writes bitcode without `-S`.
    is_for_llvm: bool,
    wants_text: bool,
}

enum Effect {
    Switch(fn(&mut Settings)),
    Value(&'static str, fn(&mut Settings, &str) -> Result<(), String>),
}

use Effect::{Switch, Value};

fn remark_filter(pattern: &str) -> Result<Option<Regex>, String> {
    let given = Regex::new(pattern).map_err(|error| error.to_string())?;
    let also = passes::ALIASES
        .iter()
        .filter(|alias| given.is_match(alias.theirs))
        .map(|alias| format!("|^{}$", alias.ours));
    Regex::new(&format!("(?:{pattern}){}", also.collect::<String>()))
        .map(Some)
        .map_err(|error| error.to_string())
}

fn add_names(names: &mut Vec<String>, list: &str) -> Result<(), String> {
    names.extend(list.split(',').map(|name| passes::our_name(name).to_owned()));
    Ok(())
}

fn add_path(paths: &mut Vec<PathBuf>, path: &str) -> Result<(), String> {
    paths.push(path.into());
    Ok(())
}

/// Each flag's names, and what it does. Any other flag names a pass.
const FLAGS: &[(&[&str], Effect)] = &[
    (&["o"], Value("FILE", |settings, path| Ok(settings.output = Some(path.into())))),
    (&["S"], Switch(|settings| settings.wants_text = true)),
    (&["disable-output"], Switch(|settings| settings.options.discards_output = true)),
    (
        &["pass-pipeline"],
        Value("'builtin.module(...)'", |settings, text| passes::parse(text, &mut settings.passes)),
    ),
    (
        &["passes", "p"],
        Value("LIST", |settings, text| {
            settings.is_for_llvm = true;
            passes::parse(text, &mut settings.passes)
        }),
    ),
    (
        &["load-pass-plugin", "plugin"],
        Value("LIB", |settings, path| add_path(&mut settings.plugins.files, path)),
    ),
    (&["plugin-dir"], Value("DIR", |settings, path| add_path(&mut settings.plugins.directories, path))),
    (&["dialect"], Value("FILE", |settings, path| add_path(&mut settings.options.dialects.dialects, path))),
    (&["split-input-file"], Switch(|settings| settings.options.split_input_file = true)),
    (&["verify-diagnostics"], Switch(|settings| settings.options.verify_diagnostics = true)),
    // These two ask for what is always so.
    (&["allow-unregistered-dialect", "verify-each"], Switch(|_| {})),
    (&["mlir-print-op-generic"], Switch(|settings| settings.options.print_generic = true)),
    (&["mlir-print-debuginfo"], Switch(|settings| settings.options.print_locations = true)),
    (&["mlir-print-local-scope"], Switch(|settings| settings.options.print_local_scope = true)),
    (
        &["mlir-print-ir-before", "print-before"],
        Value("PASS", |settings, list| add_names(&mut settings.options.inspect.print_before, list)),
    ),
    (
        &["mlir-print-ir-after", "print-after"],
        Value("PASS", |settings, list| add_names(&mut settings.options.inspect.print_after, list)),
    ),
    (
        &["mlir-print-ir-before-all", "print-before-all"],
        Switch(|settings| settings.options.inspect.print_before.push(ALL.into())),
    ),
    (
        &["mlir-print-ir-after-all", "print-after-all"],
        Switch(|settings| settings.options.inspect.print_after.push(ALL.into())),
    ),
    (&["print-changed"], Switch(|settings| settings.options.inspect.print_changed = true)),
    (&["mlir-timing", "time-passes"], Switch(|settings| settings.options.timing = true)),
    (&["mlir-pass-statistics", "stats"], Switch(|settings| settings.options.stats = true)),
    (&["mlir-disable-threading"], Switch(|settings| settings.options.threads = Some(1))),
    (
        &["opt-bisect-limit"],
        Value("N", |settings, text| {
            let limit: i64 = text.parse().map_err(|_| "expected a whole number")?;
            Ok(settings.options.inspect.stop_after = Some(limit.try_into().unwrap_or(u64::MAX)))
        }),
    ),
    (
        &["pass-remarks"],
        Value("REGEX", |settings, text| {
            remark_filter(text).map(|filter| settings.options.inspect.remarks = filter)
        }),
    ),
    (
        &["pass-remarks-missed"],
        Value("REGEX", |settings, text| {
            remark_filter(text).map(|filter| settings.options.inspect.remarks_missed = filter)
        }),
    ),
    (&["validate"], Switch(|settings| settings.options.validate = true)),
    (
        &["timeout"],
        Value("SECONDS", |settings, text| seconds(text).map(|limit| settings.options.timeout = Some(limit))),
    ),
];

fn help() -> String {
    let mut text = "Stand in for mlir-opt and opt\n\nUsage: dynpass opt [FLAGS] [INPUT]\n\nFlags, with one dash or two:\n  --PASS[='OPTION=VALUE ...']\n".to_owned();
    for (names, effect) in FLAGS {
        let value = if let Value(value, _) = effect { format!("={value}") } else { String::new() };
        text += &format!(
            "  {}\n",
            names.iter().map(|name| format!("--{name}{value}")).collect::<Vec<_>>().join(", ")
        );
    }
    let aliases: Vec<_> = passes::ALIASES
        .iter()
        .map(|alias| vec![format!("  {}", alias.theirs), alias.ours.to_owned()])
        .collect();
    format!("{text}\nA pass is any plugin's, or one of these:\n{}\n{EXAMPLES}\n", console::table(&aliases))
}

impl Settings {
    fn read(arguments: Vec<OsString>) -> Result<Self, Error> {
        let (mut settings, mut arguments) = (Self::default(), arguments.into_iter());
        while let Some(argument) = arguments.next() {
            let Some(flag) =
                argument.to_str().filter(|&text| text != "-").and_then(|text| text.strip_prefix('-'))
            else {
                if settings.input.replace(argument.into()).is_some() {
                    return Err(Error::usage("`opt` takes one input; `dynpass run` takes many"));
                }
                continue;
            };
            let flag = flag.strip_prefix('-').unwrap_or(flag);
            let (name, value) =
                flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            let outcome = match (
                FLAGS.iter().find(|(names, _)| names.contains(&name)).map(|(_, effect)| effect),
                value,
            ) {
                (Some(Switch(set)), None | Some("true" | "1")) => Ok(set(&mut settings)),
                (Some(Switch(_)), Some("false" | "0")) if name != "verify-each" => Ok(()),
                (Some(Switch(_)), Some("diff" | "diff-quiet")) if name == "print-changed" => {
                    add_names(&mut settings.options.inspect.print_diff, ALL)
                }
                (Some(Switch(_)), Some(value)) => {
                    Err(format!("dynpass does not support the value `{value}`"))
                }
                (Some(Value(_, set)), Some(value)) => set(&mut settings, value),
                (Some(Value(_, set)), None) => arguments
                    .next()
                    .and_then(|value| value.into_string().ok())
                    .ok_or("it needs a value".to_owned())
                    .and_then(|value| set(&mut settings, &value)),
                (None, _) => Ok(settings.passes.push(Request::flag(name, value.unwrap_or_default()))),
            };
            outcome.map_err(|reason| Error::usage(format!("--{name}: {reason}")))?;
        }
        Ok(settings)
    }
}

pub fn main(arguments: Vec<OsString>) -> Outcome {
    let asks_for =
        |flags: &[&str]| arguments.iter().any(|argument| flags.iter().any(|flag| argument == flag));
    if asks_for(&["-h", "-help", "--help"]) {
        return console::answer(&help());
    }
    if asks_for(&["-version", "--version"]) {
        return console::answer(concat!("dynpass ", env!("CARGO_PKG_VERSION"), "\n"));
    }
    let Settings { input, output, mut passes, plugins, options, is_for_llvm, wants_text } =
        Settings::read(arguments)?;
    let catalog = plugins.catalog()?;
    passes.retain(|request| request.name != "verify");
    let known =
        || catalog.entries.iter().flat_map(|(_, library)| &library.records.passes).map(String::as_str);
    if let Some(request) =
        passes.iter().find(|request| known().all(|pass| pass != request.our_name(&catalog)))
    {
        let flags = FLAGS.iter().flat_map(|(names, _)| names.iter().copied()).filter(|_| request.is_flag);
        let names = known().chain(passes::ALIASES.iter().map(|alias| alias.theirs)).chain(flags);
        let advice = nearest(if request.is_flag { "flag or pass" } else { "pass" }, &request.name, names);
        let advice = advice.split_once("; the choices").map_or(advice.clone(), |(start, _)| {
            format!("{start}; `dynpass opt --help` lists what there is")
        });
        return Err(Error::usage(format!("dynpass does not support this: {advice}")).into());
    }
    if is_for_llvm && !wants_text && !options.discards_output {
        return Err(Error::usage(
            "dynpass does not write bitcode: give -S, and pipe the text through llvm-as",
        )
        .into());
    }

    let list: Vec<String> = passes.iter().map(|request| request.spelling(&catalog)).collect();
    let mut pipeline = Pipeline::from_list(&list.join(","), &catalog)?;
    for (step, _) in pipeline.passes.iter_mut().zip(&passes).filter(|(_, request)| request.is_on_functions) {
        step.selection = Selection(vec![vec!["*".to_owned()]]);
    }
    let inputs = vec![Input::new(input.as_deref(), Destination::new(output.as_deref()))?];
    attempts::run(&Run { inputs, pipeline, options: Options { imitates_llvm: true, ..options } })
}
