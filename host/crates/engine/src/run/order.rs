//! The passes' `after` and `before` constraints: checking a list against them, or sorting it to meet them.
//!
//! A pass may stand in a list several times. `a` after `b` holds when every `a` follows the first `b`, and
//! `a` before `b` when every `a` precedes the last `b`. A group counts as all the passes in it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use dynpass_ir::graph::Graph;
use rustc_hash::FxHashMap;

use crate::Result;
use crate::pipeline::{Group, PassStep, Step};
use crate::plugins::PassInfo;

/// One item of a list must come before another, because of what a pass declares.
struct Constraint<'a> {
    first: usize,
    second: usize,
    declarer: &'a PassStep,
    relation: &'static str,
    other: &'a str,
}

impl std::fmt::Display for Constraint<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "`{}` must come {} `{}`", self.declarer.name.value, self.relation, self.other)
    }
}

pub(super) fn arrange(group: &mut Group, passes: &[PassStep], infos: &[Option<&PassInfo>]) -> Result<()> {
    for step in &mut group.steps {
        if let Step::Group(inner) = step {
            arrange(inner, passes, infos)?;
        }
    }
    let constraints = constraints(&group.steps, passes, infos);
    let Some(broken) = constraints.iter().find(|constraint| constraint.first > constraint.second) else {
        return Ok(());
    };
    if !group.is_auto_ordered {
        return Err(broken
            .declarer
            .name
            .error(format!("{broken}: reorder the list, or set `order = \"auto\"`")));
    }
    group.steps =
        sort(group.steps.len(), &constraints)?.into_iter().map(|item| group.steps[item].clone()).collect();
    Ok(())
}

fn constraints<'a>(
    steps: &[Step],
    passes: &'a [PassStep],
    infos: &[Option<&'a PassInfo>],
) -> Vec<Constraint<'a>> {
    let members: Vec<(usize, usize)> = steps
        .iter()
        .enumerate()
        .flat_map(|(item, step)| step.passes().into_iter().map(move |pass| (item, pass)))
        .collect();
    let mut extents: FxHashMap<&str, (usize, usize)> = FxHashMap::default();
    for &(item, pass) in &members {
        extents.entry(&passes[pass].name.value).or_insert((item, item)).1 = item;
    }
    let mut constraints = Vec::new();
    for (item, declarer, info) in
        members.iter().filter_map(|&(item, pass)| Some((item, &passes[pass], infos[pass]?)))
    {
        let present = |names: &'a [String]| {
            names.iter().filter_map(|other| Some((other.as_str(), *extents.get(other.as_str())?)))
        };
        constraints.extend(present(&info.after).map(|(other, (first, _))| Constraint {
            first,
            second: item,
            declarer,
            relation: "after",
            other,
        }));
        constraints.extend(present(&info.before).map(|(other, (_, second))| Constraint {
            first: item,
            second,
            declarer,
            relation: "before",
            other,
        }));
    }
    constraints.retain(|constraint| constraint.first != constraint.second);
    constraints
}

/// An order that meets the constraints, and always takes the earliest item that may go next.
fn sort(count: usize, constraints: &[Constraint]) -> Result<Vec<usize>> {
    let later = Graph::new(
        count,
        constraints.iter().map(|constraint| (constraint.first as u32, constraint.second as u32)),
    );
    let mut waiting = vec![0; count];
    constraints.iter().for_each(|constraint| waiting[constraint.second] += 1);
    let mut ready: BinaryHeap<_> = (0..count).filter(|&item| waiting[item] == 0).map(Reverse).collect();
    let mut order = Vec::new();
    while let Some(Reverse(item)) = ready.pop() {
        order.push(item);
        for &next in later.of(item as u32) {
            waiting[next as usize] -= 1;
            ready.extend((waiting[next as usize] == 0).then_some(Reverse(next as usize)));
        }
    }
    // Whatever is left waits for something else that is left, so walking back must come round.
    let unmet = |item: Option<usize>| {
        constraints.iter().find(|constraint| {
            waiting[constraint.first] > 0 && item.is_none_or(|item| constraint.second == item)
        })
    };
    let mut path: Vec<&Constraint> = Vec::new();
    while let Some(constraint) = unmet(path.last().map(|last| last.first)) {
        if let Some(start) = path.iter().position(|seen| seen.second == constraint.second) {
            let cycle: Vec<_> = path[start..].iter().map(ToString::to_string).collect();
            return Err(constraint
                .declarer
                .name
                .error(format!("no order meets this cycle: {}", cycle.join(", and "))));
        }
        path.push(constraint);
    }
    Ok(order)
}
