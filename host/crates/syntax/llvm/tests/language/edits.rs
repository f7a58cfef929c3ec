//! What passes may leave behind.

use dynpass_ir::{Attr, BodyBuf, Op, Type, Value};

use super::*;

fn last_function(module: &mut Module) -> (Op, &mut BodyBuf) {
    let declaration = module.functions().last().unwrap().0;
    (declaration, module.function_mut(declaration).unwrap())
}

#[test]
fn names_stay_unique_and_numbers_close_up() {
    let mut module = load("define i8 @f(i8 %a) { %1 = freeze i8 0 %a.1 = freeze i8 1 %2 = freeze i8 2 %b = freeze i8 %2 ret i8 %b }").unwrap();
    let (_, body) = last_function(&mut module);
    let ops: Vec<Op> = body.walk().collect();
    body.erase(ops[0]);
    body.set_value_name(body.result(ops[3]), b"a");
    assert!(
        text_of(&module)
            .ends_with("%a.1 = freeze i8 1\n  %1 = freeze i8 2\n  %a.2 = freeze i8 %1\n  ret i8 %a.2\n}\n")
    );
}

#[test]
fn a_block_s_address_follows_its_number() {
    let mut module =
        load("@a = global ptr blockaddress(@f, %2) define void @f() { freeze i8 0 br label %2 ret void }")
            .unwrap();
    let (_, body) = last_function(&mut module);
    let first = body.walk().next().unwrap();
    body.erase(first);
    assert!(reprint(text_of(&module)).contains("blockaddress(@f, %1)"));
}

#[test]
fn erasing_a_global_in_use_is_found_in_its_user() {
    let mut module = load("@g = global i8 0 define ptr @f() { ret ptr @g }").unwrap();
    let global = module.top().walk().next().unwrap();
    let (user, _) = last_function(&mut module);
    module.top_mut().erase(global);
    let (culprit, error) = dynpass_llvm::verify(&module, true).unwrap_err();
    assert_eq!(
        (culprit, error.message.as_str()),
        (Some(user), "'ll.ret' op uses '@g', which is not defined")
    );
}

#[test]
fn an_edit_of_metadata_is_found_in_instructions_that_were_not_edited() {
    let original = load(SAMPLES[3]).unwrap();
    let top = original.top();
    let table = top.walk().find(|&op| top.is(op, "ll.metadata")).unwrap();
    let nodes = top.attr(table, "nodes").unwrap().as_array().unwrap();
    let mut refused = 0;
    for (index, &other) in (0..nodes.len()).flat_map(|index| nodes.iter().map(move |other| (index, other))) {
        let (mut module, mut edited) = (original.clone(), nodes.to_vec());
        edited[index] = other;
        module.top_mut().set_properties(table, top.properties(table).with("nodes", Attr::array(&edited)));
        let is_valid = check(&module).is_ok();
        assert_eq!(dynpass_llvm::verify(&module, true).is_ok(), is_valid, "!{index} = {other:?}");
        refused += usize::from(!is_valid);
    }
    assert!(refused > nodes.len(), "{refused}");
}

fn damage(rng: &mut fastrand::Rng, body: &mut BodyBuf) {
    let ops: Vec<Op> = body.walk_from(body.root()).collect();
    let [op, other] = [(); 2].map(|()| ops[rng.usize(..ops.len())]);
    let values = (0..body.value_bound()).map(Value::from_index);
    let ty = rng
        .choice(values.clone().map(|value| body.type_of(value)).chain([Type::index()]).collect::<Vec<_>>())
        .unwrap();
    let attrs = values
        .clone()
        .filter_map(|value| body.constant(value))
        .chain(body.properties(other).iter().map(|entry| entry.1));
    let attr = rng
        .choice(attrs.chain([Attr::tagged("add", &[Attr::unit()]), ty.into()]).collect::<Vec<_>>())
        .unwrap();
    // A declaration only mirrors its function, which is edited in its own body.
    match (
        if body.is_outlined(op) { 6 } else { rng.u8(..7) },
        rng.choice(body.properties(op).iter()),
        body.operands(op).len(),
    ) {
        (0, Some((key, _)), _) => body.set_properties(op, body.properties(op).with(key, attr)),
        (1, Some((key, _)), _) => body.set_properties(op, body.properties(op).without(key)),
        (2, _, count @ 1..) => {
            let constant = body.constant_value(ty, attr);
            body.set_operand(op, rng.usize(..count), constant);
        }
        (3, ..) => body.set_attributes(op, body.attributes(op).with("note", attr)),
        (4, ..) if !body.results(op).is_empty() => body.set_type(body.result(op), ty),
        _ if op == body.root() => {}
        (5, ..) => body.set_operands(op, &Vec::from(body.operands(other))),
        _ => body.erase(op),
    }
}

#[test]
fn damaged_ir_prints_and_is_refused_or_reads_again() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(5), 0);
    let originals = SAMPLES.map(|sample| load(sample).unwrap());
    for round in 0..1200 {
        let mut module = originals[round % originals.len()].clone();
        let declaration = rng.choice(module.top().walk().collect::<Vec<_>>()).unwrap();
        match module.function_mut(declaration) {
            Some(body) => damage(&mut rng, body),
            None => damage(&mut rng, module.top_mut()),
        }
        module.tidy();
        assert!(
            !dynpass_llvm::print_body(&module, module.function(declaration).unwrap_or(module.top()))
                .is_empty()
        );
        let printed = text_of(&module);
        // What is checked after a pass is only what its edits may have broken.
        assert_eq!(dynpass_llvm::verify(&module, true).is_ok(), check(&module).is_ok(), "{printed}");
        match check(&module) {
            Ok(()) => assert_eq!(load(&printed).err(), None, "{printed}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 400, "{refused}");
}
