//! Types and attributes, read and written again.

use dynpass_builtin::{attribute_text, parse_attribute};
use dynpass_model::NESTING_LIMIT;

/// The lines of a table, split at their arrow.
fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    lines.map(|line| line.split_once(" => ").unwrap_or((line, line)))
}

fn reprint(text: &str) -> String {
    parse_attribute(text).map_or_else(|error| format!("error: {error}"), attribute_text)
}

#[test]
fn spellings_print_as_in_mlir_and_read_back() {
    for (written, printed) in rows(include_str!("spellings.txt")) {
        assert_eq!(reprint(written), printed, "{written}");
        assert_eq!(reprint(printed), printed);
    }
}

#[test]
fn errors_have_their_place() {
    for (marked, message) in rows(include_str!("errors.txt")) {
        let error = parse_attribute(&marked.replace('^', "")).expect_err(marked);
        assert_eq!(
            (Some(error.position() as usize), &*error.to_string()),
            (marked.find('^'), message),
            "{marked}"
        );
    }
}

#[test]
fn every_float_reads_back_to_its_bits() {
    let mut random = fastrand::Rng::with_seed(1);
    let small = ["f8E5M2", "f8E4M3FN", "f8E4M3B11FNUZ", "f8E8M0FNU"].map(|name| (name, 8));
    let others =
        [("f4E2M1FN", 4), ("bf16", 16), ("tf32", 19), ("f32", 32), ("f64", 64), ("f80", 80), ("f128", 128)];
    for (name, width) in small.into_iter().chain(others) {
        for index in 0..256 {
            let bits = if width <= 8 { index % (1 << width) } else { random.u128(..) >> (128 - width) };
            let attr = parse_attribute(&format!("{bits:#X} : {name}")).unwrap();
            assert_eq!(parse_attribute(&attribute_text(attr)), Ok(attr));
        }
    }
}

#[test]
fn long_integers_keep_their_digits() {
    let text = format!("-{} : i40000", "1234567890".repeat(900));
    assert_eq!(reprint(&text), text);
}

#[test]
fn nesting_is_limited() {
    let shapes = [
        ("", "[", "1", "]", ""),
        ("", "tuple<", "i1", ">", ""),
        ("", "{a = ", "1 : i8", "}", ""),
        ("loc(", "\"a\"(", "\"b\"", ")", ")"),
        ("affine_map<(d0)[s0] -> (", "(", "d0 mod s0", ") mod s0", ")>"),
        ("affine_map<(d0, d1) -> (", "", "d0", " + d1", ")>"),
    ];
    let check = move || {
        for (start, open, leaf, close, end) in shapes {
            let nest = |depth: u32| {
                [start, &open.repeat(depth as usize), leaf, &close.repeat(depth as usize), end].concat()
            };
            assert!(!reprint(&nest(NESTING_LIMIT - 1)).starts_with("error"), "{open}{close}");
            assert_eq!(reprint(&nest(NESTING_LIMIT + 10)), "error: nesting exceeds the limit of 2000 levels");
        }
    };
    std::thread::Builder::new().stack_size(256 << 20).spawn(check).unwrap().join().unwrap();
}
