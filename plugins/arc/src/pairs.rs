//! Deletes the balanced pairings that are nested or guard nothing.

use dynpass_sdk::{Op, Value};
use rustc_hash::FxHashMap;

use crate::balance::Pairing;
use crate::calls::{Effects, Kind};
use crate::flow::{Flow, first_within};
use crate::objects::Origin;
use crate::parameters;
use crate::plan::Plan;
use crate::returns::follows_its_call;

/// Why a pairing stays.
#[derive(Clone, Copy)]
enum Reason {
    Unbalanced,
    /// Its retain takes a call's result out of the pool.
    Handshake,
    Guards {
        threat: u32,
        user: u32,
    },
    Precise {
        threat: u32,
        release: u32,
    },
    TooLarge,
}

/// A pairing that stays.
pub struct Kept {
    pub pairing: usize,
    retain: Op,
    reason: Reason,
}

impl Kept {
    pub fn explain(&self, flow: &Flow) {
        let missed = |why| flow.function.missed(self.retain, format_args!("this retain stays: {why}"));
        let threatened = |why, threat| missed(why).note(flow.step(threat).op, "this may release the object");
        match self.reason {
            Reason::Unbalanced => missed("no set of releases balances it on every path"),
            Reason::Handshake => missed("it takes over the result of a call"),
            Reason::TooLarge => missed("the function keeps too many objects retained at once to analyse"),
            Reason::Guards { threat, user } => {
                threatened("it keeps the object alive for a later use", threat)
                    .note(flow.step(user).op, "this may use it afterwards")
            }
            Reason::Precise { threat, release } => threatened("the object has a precise lifetime", threat)
                .note(flow.step(release).op, "it must live until here"),
        };
    }
}

/// Whether the retains may be deleted or moved, for all that they are themselves.
pub fn is_free(flow: &Flow, pairing: &Pairing) -> bool {
    pairing.retains.iter().all(|&at| match flow.step(at).kind {
        Kind::RetainResult => !follows_its_call(flow, at),
        kind => kind == Kind::Retain,
    })
}

/// Plans the deletions. Each is judged on the function as the earlier ones leave it.
pub fn delete_needless(flow: &Flow, pairings: &[Pairing], plan: &mut Plan) -> Vec<Kept> {
    let mut judge = Judge::new(flow, pairings);
    // Inner pairings go first: they need the outer ones, and their releases threaten those.
    let mut pending: Vec<usize> = (0..pairings.len()).rev().collect();
    loop {
        let mut kept = Vec::new();
        for &index in &pending {
            let Pairing { retains, releases, .. } = &pairings[index];
            match judge.reason_to_keep(index) {
                Some(reason) => kept.push(Kept { pairing: index, retain: flow.step(retains[0]).op, reason }),
                None => {
                    heirs(flow, pairings, index).for_each(|at| plan.make_precise(at));
                    retains.iter().chain(releases).for_each(|&at| plan.delete(at, "paired calls deleted"))
                }
            }
        }
        flow.spend(pending.len());
        // Only a deletion after a verdict can change it.
        let is_settled = kept.iter().map(|kept| &kept.pairing).eq(&pending[pending.len() - kept.len()..]);
        if is_settled || flow.is_spent() {
            kept.reverse();
            return kept;
        }
        pending = kept.iter().map(|kept| kept.pairing).collect();
    }
}

/// The imprecise releases of the outer pairing, if this one gives the object a precise lifetime that would be
/// lost when both have gone.
fn heirs<'a>(flow: &'a Flow, pairings: &'a [Pairing], index: usize) -> impl Iterator<Item = u32> + 'a {
    let Pairing { retains, releases, outer, .. } = &pairings[index];
    let is_precise = move |&at: &u32| flow.is_precise(at);
    let outlives_a_threat = || {
        let starts = retains.iter().map(|&at| flow.after(at));
        flow.walk(starts, releases, |stretch| {
            stretch.threat.filter(|_| stretch.is_stopped && is_precise(&stretch.steps.end))
        })
    };
    let outer = outer.map(|outer| &pairings[outer]).filter(|outer| {
        releases.iter().any(is_precise)
            && !outer.releases.iter().all(is_precise)
            && is_free(flow, outer)
            && outlives_a_threat().is_some()
    });
    outer.into_iter().flat_map(|outer| outer.releases.iter().copied()).filter(move |at| !is_precise(at))
}

struct Judge<'a> {
    flow: &'a Flow<'a>,
    pairings: &'a [Pairing],
    /// The parameters that may be alive only because they equal something else.
    unguarded: Vec<Value>,
    /// The calls that may put back a count on any object.
    giving_calls: Vec<u32>,
    /// The retains of each family that are not balanced, and so may put one back.
    spare_retains: FxHashMap<Value, Vec<u32>>,
    /// Those of them whose pointer was loaded, and those whose object may be loaded elsewhere.
    spares_of_loaded: Vec<u32>,
    spares_of_loadable: Vec<u32>,
    /// For each pairing, whether nothing inside it puts a count back, once that has been asked.
    is_firm: Vec<Option<bool>>,
}

impl<'a> Judge<'a> {
    fn new(flow: &'a Flow, pairings: &'a [Pairing]) -> Self {
        let giving = flow.live_steps().filter(|(_, step)| step.effects.contains(Effects::HANDS_BACK));
        let mut spare_retains: FxHashMap<Value, Vec<u32>> = FxHashMap::default();
        for pairing in pairings.iter().filter(|pairing| !pairing.is_balanced) {
            spare_retains.entry(flow.objects.family(pairing.object)).or_default().extend(&pairing.retains);
        }
        spare_retains.values_mut().for_each(|retains| retains.sort_unstable());
        let spares_of = |origin: Origin| {
            let families =
                spare_retains.iter().filter(|&(&family, _)| flow.objects.origin(family).intersects(origin));
            let mut retains: Vec<u32> = families.flat_map(|(_, retains)| retains).copied().collect();
            retains.sort_unstable();
            retains
        };
        let (spares_of_loaded, spares_of_loadable) =
            (spares_of(Origin::LOADED), spares_of(Origin::LOADED | Origin::ESCAPES));
        let giving_calls = giving.map(|(at, _)| at).collect();
        let may_be_alias =
            |&parameter: &Value| flow.reaches_call(parameter) && !parameters::is_implicit(flow, parameter);
        let unguarded = parameters::unguarded(flow, pairings).filter(may_be_alias).collect();
        Self {
            flow,
            pairings,
            unguarded,
            giving_calls,
            spare_retains,
            spares_of_loaded,
            spares_of_loadable,
            is_firm: vec![None; pairings.len()],
        }
    }

    fn reason_to_keep(&mut self, index: usize) -> Option<Reason> {
        let (flow, pairing) = (self.flow, &self.pairings[index]);
        if flow.is_spent() {
            return Some(Reason::TooLarge);
        } else if !pairing.is_balanced {
            return Some(Reason::Unbalanced);
        } else if !is_free(flow, pairing) {
            return Some(Reason::Handshake);
        } else if pairing.outer.is_some_and(|outer| self.protects(outer))
            || flow.objects.is_immortal(pairing.object)
        {
            return None;
        }
        let may_be_parameter =
            flow.objects.origin(pairing.object).intersects(Origin::ARGUMENT | Origin::LOADED);
        let aliases = if may_be_parameter { &self.unguarded[..] } else { &[] };
        // Memory that holds the object is taken to own the spare count of an outer retain.
        let has_spare = pairing.outer.is_some_and(|outer| !self.pairings[outer].is_balanced);
        let find_use = if has_spare { Flow::find_direct_use } else { Flow::find_use };
        flow.walk(pairing.retains.iter().map(|&at| flow.after(at)), &pairing.releases, |stretch| {
            let (threat, release) = (stretch.threat?, stretch.steps.end);
            flow.spend(aliases.len());
            let used = find_use(flow, pairing.object, stretch.exposed.clone()).or_else(|| {
                aliases.iter().find_map(|&alias| flow.find_direct_use(alias, stretch.exposed.clone()))
            });
            used.map(|user| Reason::Guards { threat, user }).or_else(|| {
                (stretch.is_stopped && flow.is_precise(release))
                    .then_some(Reason::Precise { threat, release })
            })
        })
    }

    /// Whether a pairing holds a count from its retains to its releases. A callee may consume that count, but
    /// then the releases, which follow on every path, need another that is there already or is put back.
    fn protects(&mut self, index: usize) -> bool {
        let (flow, pairing) = (self.flow, &self.pairings[index]);
        if !pairing.is_balanced || flow.is_gone(pairing.retains[0]) {
            return false;
        }
        let spare =
            self.spare_retains.get(&flow.objects.family(pairing.object)).map_or(&[][..], Vec::as_slice);
        let of_aliases = match flow.objects.origin(pairing.object) {
            origin if origin.contains(Origin::LOADED) => &self.spares_of_loadable[..],
            origin if origin.intersects(Origin::ESCAPES) => &self.spares_of_loaded,
            _ => &[],
        };
        let givers = [spare, of_aliases, &self.giving_calls];
        *self.is_firm[index].get_or_insert_with(|| {
            let starts = pairing.retains.iter().map(|&at| flow.after(at));
            givers.iter().all(|list| list.is_empty())
                || flow
                    .walk(starts, &pairing.releases, |stretch| {
                        givers.iter().find_map(|list| first_within(list, stretch.steps.clone()))
                    })
                    .is_none()
        })
    }
}
