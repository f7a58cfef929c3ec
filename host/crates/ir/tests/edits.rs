//! Random edits of a body, against a plain twin: a list of operations, each with its operands.

use dynpass_ir::{BodyBuf, NewOp, Op, OpDefinition, Type, Use, Value};

#[test]
fn order_operands_and_uses_follow_every_edit() {
    for seed in 0..200 {
        let (mut random, mut body) = (fastrand::Rng::with_seed(seed), BodyBuf::new());
        let (definition, region) = (OpDefinition::unknown("test.op"), body.new_region());
        let root = body.new_op(&NewOp { regions: &[region], ..NewOp::of(definition) });
        body.set_root(root);
        let block = body.append_block(region);
        let values: Vec<Value> = (0..6).map(|_| body.new_value(Type::index())).collect();
        body.set_arguments(block, &values);

        let mut twin: Vec<(Op, Vec<Value>)> = Vec::new();
        for _ in 0..60 {
            let picked: Vec<Value> =
                (0..random.usize(..5)).map(|_| values[random.usize(..values.len())]).collect();
            let (index, place) = (random.usize(..twin.len().max(1)), random.usize(..=twin.len()));
            let before = twin.get(place).map(|&(op, _)| op);
            match random.usize(..if twin.is_empty() { 1 } else { 7 }) {
                0 | 1 => {
                    let op = body.new_op(&NewOp { operands: &picked, ..NewOp::of(definition) });
                    body.insert(op, block, before);
                    twin.insert(place, (op, picked));
                }
                2 => body.erase(twin.remove(index).0),
                3 => {
                    body.set_operands(twin[index].0, &picked);
                    twin[index].1 = picked;
                }
                4 => {
                    body.insert(twin[index].0, block, before);
                    let moved = twin.remove(index);
                    twin.insert(place - usize::from(index < place), moved);
                }
                5 => {
                    let pairs: Vec<(Value, Value)> =
                        picked.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect();
                    body.replace_values(&pairs);
                    for &(from, to) in &pairs {
                        twin.iter_mut()
                            .flat_map(|(_, operands)| operands)
                            .filter(|operand| **operand == from)
                            .for_each(|operand| *operand = to);
                    }
                }
                _ => {
                    let all = twin.iter().flat_map(|(op, operands)| {
                        operands.iter().zip(0..).map(|(&value, index)| (value, Use { op: *op, index }))
                    });
                    let mut expected: Vec<Use> =
                        all.filter(|&(value, _)| value == values[0]).map(|(_, at)| at).collect();
                    expected.sort_unstable();
                    assert_eq!(body.uses(values[0]), expected, "seed {seed}");
                }
            }
            assert_eq!(
                body.walk().map(|op| (op, body.operands(op).to_vec())).collect::<Vec<_>>(),
                twin,
                "seed {seed}"
            );
            assert!(body.ops_reversed(block).eq(twin.iter().rev().map(|&(op, _)| op)), "seed {seed}");
        }
    }
}
