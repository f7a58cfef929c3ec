//! Shares an operation's values among its groups.

use std::ops::Range;

use dynpass_ir::{Attr, AttrKind, Dictionary, Type};
use smallvec::SmallVec;

use crate::schema::{Arity, Group, Operation, Side};

/// The positions of each group's members.
pub type Ranges = SmallVec<[Range<usize>; 5]>;

impl Operation {
    /// Shares `total` operands or results among the groups. The error says why they do not fit.
    pub fn ranges(&self, side: Side, total: usize, properties: Dictionary) -> Result<Ranges, String> {
        let groups = self.groups(side);
        if !self.has(side.segments_trait()) {
            return share(groups, total, side.noun());
        }
        let key = side.segments_attribute();
        let is_i32 = |sizes: &Attr| matches!(sizes.kind(), AttrKind::DenseArray { element, .. } if element == Type::integer(32));
        let sizes = properties.get(key).filter(is_i32).and_then(|sizes| sizes.as_integer_array());
        let sizes = sizes.filter(|sizes| sizes.len() == groups.len());
        let sizes =
            sizes.ok_or_else(|| format!("requires '{key}', an array<i32> of {} sizes", groups.len()))?;
        let ranges = consecutive(sizes.map(|size| usize::try_from(size).unwrap_or(usize::MAX)));
        if ranges.last().map_or(0, |last| last.end) != total {
            return Err(format!("has {total} {}s, which the sizes in '{key}' do not add up to", side.noun()));
        }
        check_sizes(groups, ranges, side.noun())
    }
}

/// Gives each single group one of `total` members, and the others equal shares of the rest.
pub fn share(groups: &[Group], total: usize, noun: &str) -> Result<Ranges, String> {
    let single = groups.iter().filter(|group| group.arity == Arity::One).count();
    let varying = groups.len() - single;
    let rest = total.checked_sub(single).filter(|rest| rest.checked_rem(varying).unwrap_or(*rest) == 0);
    let Some(rest) = rest else {
        let least = if varying == 0 { "" } else { "at least " };
        let plural = if single == 1 { "" } else { "s" };
        return Err(match total > single && varying > 0 {
            true => format!("cannot share {total} {noun}s equally among its groups"),
            false => format!("requires {least}{single} {noun}{plural}, but has {total}"),
        });
    };
    let size = |group: &Group| if group.arity == Arity::One { 1 } else { rest / varying };
    check_sizes(groups, consecutive(groups.iter().map(size)), noun)
}

fn consecutive(sizes: impl Iterator<Item = usize>) -> Ranges {
    let mut end = 0_usize;
    let range = |size| {
        let start = end;
        end = end.saturating_add(size);
        start..end
    };
    sizes.map(range).collect()
}

fn check_sizes(groups: &[Group], ranges: Ranges, noun: &str) -> Result<Ranges, String> {
    for (group, range) in groups.iter().zip(&ranges) {
        let wanted = match group.arity {
            Arity::One if range.len() != 1 => "one",
            Arity::Optional if range.len() > 1 => "at most one",
            _ => continue,
        };
        return Err(format!("requires {wanted} {noun} for '{}', but has {}", group.name, range.len()));
    }
    Ok(ranges)
}
