//! The parameters that a function uses without keeping them alive itself.

use dynpass_sdk::Value;

use crate::balance::Pairing;
use crate::calls::Kind;
use crate::flow::{Flow, Start};

/// The parameters that may be used after a release, outside of the function's own pairings of them.
pub fn unguarded<'a>(flow: &'a Flow, pairings: &'a [Pairing]) -> impl Iterator<Item = Value> + 'a {
    let mut outermost: Vec<&Pairing> =
        pairings.iter().filter(|it| it.is_balanced && it.outer.is_none()).collect();
    outermost.sort_by_key(|pairing| pairing.object);
    flow.function.parameters().iter().copied().filter(move |&parameter| {
        let own = &outermost[outermost.partition_point(|it| it.object < parameter)..];
        let own = &own[..own.partition_point(|it| it.object == parameter)];
        flow.objects.is_pointer(parameter) && is_used_late(flow, parameter, own)
    })
}

/// Whether the parameter is the receiver or the selector of a method, which its caller must keep alive.
pub fn is_implicit(flow: &Flow, parameter: Value) -> bool {
    const METHOD_PREFIXES: [&[u8]; 4] = [b"\x01-[", b"\x01+[", b"_i_", b"_c_"];
    let function = flow.function;
    let name = function.top_level().symbol_name(function.declaration()).map_or(&[][..], |name| name.bytes());
    METHOD_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        && function.parameters().iter().take(2).any(|&implicit| implicit == parameter)
}

fn is_used_late(flow: &Flow, parameter: Value, own: &[&Pairing]) -> bool {
    if flow.find_direct_use(parameter, 0..flow.steps.len() as u32).is_none() {
        return false;
    } else if flow.is_spent() {
        return true;
    }
    let mut retains: Vec<u32> = own.iter().flat_map(|pairing| &pairing.retains).copied().collect();
    retains.sort_unstable();
    let releases = own.iter().flat_map(|pairing| &pairing.releases);
    let starts = releases
        .map(|&at| Start { threat: (flow.step(at).kind == Kind::Release).then_some(at), ..flow.after(at) });
    let entry = Start { block: 0, position: 0, threat: None };
    let late_use = flow.walk(starts.chain([entry]), &retains, |stretch| {
        stretch.threat?;
        flow.find_direct_use(
            parameter,
            stretch.exposed.start..stretch.exposed.end + u32::from(stretch.is_stopped),
        )
    });
    late_use.is_some()
}
