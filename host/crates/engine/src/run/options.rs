//! Checking the options given to a pass against those that it declares.

use std::ffi::CString;

use toml::Value;

use crate::pipeline::{OptionText, PassStep};
use crate::plugins::{OptionKind, PassInfo};
use crate::{Result, nearest};

/// The value of an option, in the parts that the ABI has.
#[derive(Default)]
pub(super) struct Setting {
    pub integer: i64,
    pub real: f64,
    pub text: CString,
}

/// A setting for each of the pass's options; `None` for one that stays unset.
pub(super) fn settings(step: &PassStep, pass: &PassInfo) -> Result<Vec<Option<Setting>>> {
    let mut settings: Vec<Option<Setting>> = pass.options.iter().map(|_| None).collect();
    for (name, value) in &step.options {
        let Some(index) = pass.options.iter().position(|option| option.name == name.value) else {
            let known = pass.options.iter().map(|option| &option.name);
            return Err(name.error(format!(
                "in pass `{}`: {}",
                pass.name,
                nearest("option", &name.value, known)
            )));
        };
        let setting = convert(&name.value, &pass.options[index].kind, &value.value)
            .map_err(|message| value.error(message))?;
        if settings[index].replace(setting).is_some() {
            return Err(name.error(format!("the option `{}` is given twice", name.value)));
        }
    }
    for (setting, option) in settings.iter_mut().zip(&pass.options).filter(|(setting, _)| setting.is_none()) {
        let default = option
            .default
            .clone()
            .map(|default| convert(&option.name, &option.kind, &OptionText::Word(default)));
        *setting = default
            .transpose()
            .map_err(|message| step.name.error(format!("{} has a wrong default: {message}", step.title())))?;
    }
    Ok(settings)
}

fn convert(name: &str, kind: &OptionKind, given: &OptionText) -> std::result::Result<Setting, String> {
    let word = match given {
        OptionText::Word(word) | OptionText::Toml(Value::String(word)) => word.clone(),
        OptionText::Toml(other) => other.to_string(),
    };
    let whole = |integer: i64| Setting { integer, real: integer as f64, ..Setting::default() };
    let setting = match kind {
        OptionKind::Flag => [("false", 0), ("true", 1), ("0", 0), ("1", 1)]
            .iter()
            .find(|(text, _)| *text == word)
            .map(|&(_, flag)| whole(flag)),
        OptionKind::Integer => word.parse().ok().map(whole),
        OptionKind::Count => word.parse().ok().filter(|&count| count >= 0).map(whole),
        OptionKind::Real => word
            .parse()
            .ok()
            .filter(|real: &f64| real.is_finite())
            .map(|real| Setting { real, ..Setting::default() }),
        OptionKind::Text => Some(Setting::default()),
        OptionKind::Choice(words) => {
            let index = words
                .iter()
                .position(|known| *known == word)
                .ok_or_else(|| nearest(&format!("`{name}`"), &word, words))?;
            Some(whole(index as i64))
        }
    };
    let both = setting.zip(CString::new(word.as_str()).ok());
    both.map(|(setting, text)| Setting { text, ..setting })
        .ok_or_else(|| format!("the option `{name}` takes {kind}, not `{word}`"))
}
