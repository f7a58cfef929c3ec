//! `--stats` and `--timing`.

use std::time::Duration;

use dynpass_engine::Transcript;

use super::Run;
use crate::cli::console::table;

/// How long the stages around the passes took.
#[derive(Clone, Copy, Default)]
pub struct Times {
    pub load: Duration,
    pub read: Duration,
    pub verify: Duration,
    pub print: Duration,
}

/// The tables that the options ask for, about one input.
pub fn render(run: &Run, input: &str, times: Times, transcript: &Transcript) -> String {
    let passes =
        || transcript.totals.iter().map(|(&index, totals)| (&run.pipeline.passes[index].name.value, totals));
    let mut text = String::new();
    if run.options.stats {
        let counters = passes().flat_map(|(pass, totals)| {
            totals
                .counters
                .iter()
                .map(move |(name, count)| vec![format!("{count:>10}"), pass.clone(), name.clone()])
        });
        text += &format!("statistics for {input}:\n{}", table(&counters.collect::<Vec<_>>()));
    }
    if run.options.timing {
        let mut stages = vec![("load plugins".to_owned(), times.load), ("read".to_owned(), times.read)];
        stages.extend(passes().map(|(pass, totals)| {
            (
                if totals.runs > 1 { format!("{pass} ({} runs)", totals.runs) } else { pass.clone() },
                totals.time,
            )
        }));
        stages
            .push(("verify".to_owned(), times.verify + passes().map(|(_, totals)| totals.verify_time).sum()));
        stages.push(("print".to_owned(), times.print));
        stages.push(("total".to_owned(), stages.iter().map(|(_, time)| *time).sum()));
        let rows = stages
            .into_iter()
            .map(|(stage, time)| vec![format!("{:>10.2} ms", time.as_secs_f64() * 1e3), stage]);
        text += &format!("timing for {input}:\n{}", table(&rows.collect::<Vec<_>>()));
    }
    text
}
