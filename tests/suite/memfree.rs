//! memfree against its plain twin: a search of every state that a random control-flow graph can reach.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::support::Sandbox;

/// Values are numbered. Each step has a line of its own.
#[derive(Clone)]
enum Step {
    Allocate(usize),
    View(usize, usize),
    Select(usize, [usize; 2]),
    Read(usize),
    Free(usize),
}

struct Block {
    argument: usize,
    steps: Vec<Step>,
    /// Each successor with the value that it gets.
    targets: Vec<(usize, usize)>,
}

/// A warning's line and operand, with the line of a free.
type Finding = (usize, usize, usize);

/// A block may use its own values and those of the entry, which dominates it.
fn random_graph(seed: u64) -> Vec<Block> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (count, mut next, mut everywhere) = (random.usize(2..6), 0.., Vec::new());
    let block = |index| {
        let argument = next.next().unwrap();
        let (mut known, mut steps) = ([&everywhere[..], &[argument]].concat(), Vec::new());
        for _ in 0..random.usize(0..4) {
            let (new, [a, b]) = (next.next().unwrap(), [(); 2].map(|()| known[random.usize(..known.len())]));
            let kind = random.usize(..7);
            steps.push(
                [
                    Step::Allocate(new),
                    Step::Allocate(new),
                    Step::View(new, a),
                    Step::Select(new, [a, b]),
                    Step::Read(a),
                    Step::Read(b),
                    Step::Free(a),
                ][kind]
                    .clone(),
            );
            known.extend((kind < 4).then_some(new));
        }
        let targets = (0..[0, 1, 2, 2][random.usize(usize::from(index == 0)..4)])
            .map(|_| (random.usize(1..count), known[random.usize(..known.len())]))
            .collect();
        if index == 0 {
            everywhere = known;
        }
        Block { argument, steps, targets }
    };
    (0..count).map(block).collect()
}

/// Appends the graph as a function, and returns the line of each block's first step.
fn print(blocks: &[Block], name: u64, lines: &mut Vec<String>) -> Vec<usize> {
    let mut starts = Vec::new();
    for (index, Block { argument, steps, targets }) in blocks.iter().enumerate() {
        lines.push(if index == 0 {
            format!("func.func @f{name}(%c: i1, %{argument}: !m) {{")
        } else {
            format!("^b{index}(%{argument}: !m):")
        });
        starts.push(lines.len() + 1);
        lines.extend(steps.iter().map(|step| match step {
            Step::Allocate(new) => format!("%{new} = memref.alloc() : !m"),
            Step::View(new, a) => format!("%{new} = memref.cast %{a} : !m to !m"),
            Step::Select(new, [a, b]) => format!("%{new} = arith.select %c, %{a}, %{b} : !m"),
            Step::Read(a) => format!("memref.load %{a}[] : !m"),
            Step::Free(a) => format!("memref.dealloc %{a} : !m"),
        }));
        let jumps: Vec<String> =
            targets.iter().map(|(target, value)| format!("^b{target}(%{value} : !m)")).collect();
        lines.push(["return", "cf.br ", "cf.cond_br %c, "][targets.len()].to_owned() + &jumps.join(", "));
    }
    lines.push("}".to_owned());
    starts
}

/// The buffer of each value, known by the set of values that hold it and of the lines that have freed it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Heap(BTreeMap<BTreeSet<usize>, BTreeSet<usize>>);

impl Heap {
    fn holders(&self, value: usize) -> BTreeSet<usize> {
        self.0.keys().find(|holders| holders.contains(&value)).unwrap().clone()
    }

    fn assign(&self, new: usize, source: Option<usize>) -> Self {
        let renamed = self.0.iter().map(|(holders, frees)| {
            let others = holders.iter().copied().filter(|&holder| holder != new);
            (
                others
                    .chain(source.filter(|source| holders.contains(source)).map(|_| new))
                    .collect::<BTreeSet<_>>(),
                frees.clone(),
            )
        });
        Self(
            renamed
                .filter(|(holders, _)| !holders.is_empty())
                .chain(source.is_none().then(|| ([new].into(), [].into())))
                .collect(),
        )
    }
}

fn search(blocks: &[Block], starts: &[usize], findings: &mut BTreeSet<Finding>) {
    let (mut seen, mut pending) =
        (HashSet::new(), vec![(0, 0, Heap::default().assign(blocks[0].argument, None))]);
    while let Some((block, index, mut heap)) = pending.pop() {
        if !seen.insert((block, index, heap.clone())) {
            continue;
        }
        let line = starts[block] + index;
        let mut check = |heap: &Heap, operand: usize, value: usize| {
            findings.extend(heap.0[&heap.holders(value)].iter().map(|&free| (line, operand, free)))
        };
        let mut go_on = |heap: Heap| pending.push((block, index + 1, heap));
        match blocks[block].steps.get(index) {
            Some(&Step::Allocate(new)) => go_on(heap.assign(new, None)),
            Some(&Step::View(new, a)) => (check(&heap, 0, a), go_on(heap.assign(new, Some(a)))).1,
            Some(&Step::Select(new, choices)) => (1..)
                .zip(choices)
                .for_each(|(operand, a)| (check(&heap, operand, a), go_on(heap.assign(new, Some(a)))).1),
            Some(&Step::Read(a)) => (check(&heap, 0, a), go_on(heap)).1,
            Some(&Step::Free(a)) => {
                check(&heap, 0, a);
                heap.0.get_mut(&heap.holders(a)).unwrap().insert(line);
                go_on(heap);
            }
            None => {
                for (&(target, value), operand) in
                    blocks[block].targets.iter().zip(blocks[block].targets.len() / 2..)
                {
                    check(&heap, operand, value);
                    pending.push((target, 0, heap.assign(blocks[target].argument, Some(value))));
                }
            }
        }
    }
}

#[test]
fn warnings_equal_those_of_a_search_of_all_paths() {
    let (mut lines, mut expected) = (vec!["!m = memref<i32>".to_owned()], BTreeSet::new());
    for seed in 0..1000 {
        let blocks = random_graph(seed);
        search(&blocks, &print(&blocks, seed, &mut lines), &mut expected);
    }
    let (mut reported, mut warning) = (BTreeSet::new(), (0, 0));
    for message in
        Sandbox::new().run_with_input("run --passes memfree", lines.join("\n")).exits(0).stderr.lines()
    {
        let line = || message.split(':').nth(1).unwrap().parse().unwrap();
        if let Some((_, rest)) = message.split_once("warning: operand #") {
            warning = (line(), rest[..1].parse().unwrap());
        } else if message.ends_with("freed here") {
            reported.insert((warning.0, warning.1, line()));
        }
    }
    assert!(expected.len() > 500, "the graphs hold only {} faults", expected.len());
    assert_eq!(Vec::from_iter(reported.symmetric_difference(&expected)), Vec::<&Finding>::new());
}
