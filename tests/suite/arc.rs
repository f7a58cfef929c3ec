//! arc on random control-flow graphs: along every short path, what was safe stays safe and ends the same.

use std::fmt::Write;

use crate::support::Sandbox;

const OBJECTS: usize = 2;
const DECLARATIONS: &str = "declare void @use(ptr)\ndeclare void @consume(ptr)\ndeclare void @drop()\n\
                            declare void @look(ptr) memory(read)\n!0 = !{}\n";

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Retain(usize),
    Release(usize),
    Use(usize),
    Consume(usize),
    /// Gives up the references that the rest of the program holds.
    Drop,
}

#[derive(Default, PartialEq)]
struct Block {
    steps: Vec<Step>,
    targets: Vec<usize>,
}

/// Blocks get a depth for each object, and mostly branch to blocks that agree, so that many pairs balance.
fn random_function(seed: u64, is_precise: bool, text: &mut String) {
    let mut random = fastrand::Rng::with_seed(seed);
    let count = random.usize(2..8);
    let mut depths: Vec<[usize; OBJECTS]> = vec![[0; OBJECTS]];
    for block in 1..count {
        let fresh = [random.usize(..3), random.usize(..2)];
        depths.push(if block > 1 && random.u8(..3) > 0 { depths[block - 1] } else { fresh });
    }
    depths.push([0; OBJECTS]);
    let metadata = if is_precise { "" } else { ", !clang.imprecise_release !0" };
    let retain = |object| format!("  call ptr @llvm.objc.retain(ptr %o{object})\n");
    let release = |object| format!("  call void @llvm.objc.release(ptr %o{object}){metadata}\n");
    writeln!(text, "define void @f{seed}(i1 %c, ptr %o0, ptr %o1) {{").unwrap();
    for block in 0..count {
        writeln!(text, "b{block}:").unwrap();
        for _ in 0..random.usize(..3) {
            let object = random.usize(..OBJECTS);
            *text += &match random.u8(..16) {
                0..4 => format!("  call void @use(ptr %o{object})\n"),
                4..7 => format!("  call void @look(ptr %o{object})\n"),
                7..11 => "  call void @drop()\n".to_owned(),
                11 => format!("  call void @consume(ptr %o{object})\n"),
                12 => retain(object),
                13 => release(object),
                _ => String::new(),
            };
        }
        let next = if random.u8(..4) > 0 { block + 1 } else { random.usize(block + 1..=count) };
        for (object, (&from, &to)) in depths[block].iter().zip(&depths[next]).enumerate() {
            *text += &(retain(object).repeat(to.saturating_sub(from))
                + &release(object).repeat(from.saturating_sub(to)));
        }
        let others =
            (1..=count).filter(|&other| other != next && depths[other] == depths[next]).collect::<Vec<_>>();
        match if random.u8(..10) == 0 { Some(random.usize(1..=count)) } else { random.choice(others) } {
            Some(other) if random.u8(..4) > 0 => {
                writeln!(text, "  br i1 %c, label %b{next}, label %b{other}")
            }
            _ => writeln!(text, "  br label %b{next}"),
        }
        .unwrap();
    }
    writeln!(text, "b{count}:\n  ret void\n}}").unwrap();
}

fn parse(text: &str) -> Vec<Vec<Block>> {
    let numbers = |line: &str, prefix| -> Vec<usize> {
        line.split(prefix).skip(1).map(|rest| usize::from(rest.as_bytes()[0] - b'0')).collect()
    };
    let mut functions: Vec<Vec<Block>> = Vec::new();
    for line in text.lines() {
        if line.starts_with("define") {
            functions.push(Vec::new());
        } else if line.starts_with('b') {
            functions.last_mut().unwrap().push(Block::default());
        } else if line.starts_with("  ") {
            let block = functions.last_mut().unwrap().last_mut().unwrap();
            block.targets = numbers(line, "label %b");
            let Some((callee, _)) = line.split_once('@').and_then(|(_, rest)| rest.split_once('(')) else {
                continue;
            };
            let object = || numbers(line, "%o")[0];
            block.steps.push(match callee {
                "llvm.objc.retain" => Step::Retain(object()),
                "llvm.objc.release" => Step::Release(object()),
                "consume" => Step::Consume(object()),
                "drop" => Step::Drop,
                _ => Step::Use(object()),
            });
        }
    }
    functions
}

/// The counts at the end, and which objects were alive after each drop. `None` if a dead one was touched.
fn run(
    blocks: &[Block],
    path: &[usize],
    owned: [u32; OBJECTS],
) -> Option<([u32; OBJECTS], Vec<[bool; OBJECTS]>)> {
    let (mut counts, mut elsewhere, mut lives) = (owned, 1, Vec::new());
    for &step in path.iter().flat_map(|&block| &blocks[block].steps) {
        match step {
            Step::Drop => {
                for count in &mut counts {
                    *count = count.checked_sub(elsewhere)?;
                }
                elsewhere = 0;
                lives.push(counts.map(|count| count > 0));
            }
            Step::Retain(object) | Step::Use(object) if counts[object] == 0 => return None,
            Step::Retain(object) => counts[object] += 1,
            Step::Release(object) | Step::Consume(object) => {
                counts[object] = counts[object].checked_sub(1)?
            }
            Step::Use(_) => {}
        }
    }
    Some((counts, lives))
}

/// All paths from the entry to the exit that pass at most nine blocks.
fn paths(blocks: &[Block]) -> Vec<Vec<usize>> {
    let (mut complete, mut pending) = (Vec::new(), vec![vec![0]]);
    while let Some(path) = pending.pop() {
        match &blocks[path[path.len() - 1]].targets[..] {
            [] => complete.push(path),
            targets if path.len() < 9 => {
                pending.extend(targets.iter().map(|&next| [&path[..], &[next]].concat()))
            }
            _ => {}
        }
    }
    complete
}

#[test]
fn every_short_path_stays_safe_and_a_second_run_changes_nothing() {
    let mut text = DECLARATIONS.to_owned();
    let is_precise = |seed| seed % 2 == 0;
    (0..1500).for_each(|seed| random_function(seed, is_precise(seed), &mut text));
    let optimise = |text: &str| Sandbox::new().run_with_input("run --passes arc", text).exits(0).stdout;
    let output = optimise(&text);
    assert!(optimise(&output) == output, "a second run found more to do");
    let mut changed = 0;
    for (seed, (before, after)) in (0..).zip(parse(&text).iter().zip(&parse(&output))) {
        changed += usize::from(before != after);
        for path in paths(before) {
            for owned in [[1, 1], [1, 3], [2, 2], [3, 1]] {
                let Some((counts, lives)) = run(before, &path, owned) else { continue };
                let place = format!("@f{seed} along {path:?} from counts {owned:?}");
                let (new_counts, new_lives) = run(after, &path, owned).expect(&place);
                assert_eq!(new_counts, counts, "{place}");
                assert!(!is_precise(seed) || new_lives == lives, "a precise lifetime changed in {place}");
            }
        }
    }
    assert!(changed > 500, "only {changed} functions changed");
}
