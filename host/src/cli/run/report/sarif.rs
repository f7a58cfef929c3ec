//! Errors and warnings in SARIF 2.1.0, which code-scanning tools read.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{InputReport, Located, Said};

/// The rule of what the reader and the verifier say. Each pass is a rule of its own.
const INPUT_RULE: &str = "invalid-input";

fn rule(said: &Said) -> &str {
    said.pass.as_deref().unwrap_or(INPUT_RULE)
}

fn uri(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte);
    let encoded: String = path
        .bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect();
    if path.starts_with('/') { format!("file://{encoded}") } else { encoded }
}

fn location(file: &str, text: &Located) -> Value {
    let mut physical = json!({ "artifactLocation": { "uri": uri(file) } });
    if let Some((line, column)) = text.line.zip(text.column) {
        physical["region"] = json!({ "startLine": line, "startColumn": column });
    }
    json!({ "physicalLocation": physical })
}

fn result(file: &str, said: &Said) -> Value {
    let related = said.notes.iter().enumerate().map(|(id, note)| {
        let mut location = location(file, note);
        (location["id"], location["message"]) = (id.into(), json!({ "text": note.message }));
        location
    });
    json!({
        "ruleId": rule(said),
        "level": said.severity,
        "message": { "text": said.text.message },
        "locations": [location(file, &said.text)],
        "relatedLocations": related.collect::<Vec<_>>(),
    })
}

pub fn log(inputs: &[InputReport]) -> Value {
    let all =
        inputs.iter().flat_map(|input| input.diagnostics.iter().map(|said| (input.name.as_str(), said)));
    let findings = all.filter(|(_, said)| matches!(said.severity, "error" | "warning"));
    let rules: BTreeSet<&str> = findings.clone().map(|(_, said)| rule(said)).collect();
    let rules: Vec<Value> = rules.into_iter().map(|id| json!({ "id": id })).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "dynpass", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "results": findings.map(|(file, said)| result(file, said)).collect::<Vec<_>>(),
        }],
    })
}
