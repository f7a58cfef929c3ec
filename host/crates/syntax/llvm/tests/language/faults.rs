//! Invalid input. In each text, `«` marks where the error must be.

use super::*;

#[track_caller]
fn assert_refused(marked: &str, message: &str) {
    let Err(error) = load(marked.replace('«', "")) else { panic!("accepted: {marked}") };
    assert!(error.message.contains(message), "{marked}: {error}");
    assert_eq!(error.position, marked.find('«').map(|at| at as u32), "{marked}: {error}");
}

#[test]
fn no_name_holds_a_zero_byte() {
    for text in [
        r#"«%"a\00" = type {}"#,
        r#"«$"a\00" = comdat any"#,
        r#"@a = global i8 0 «@"a\00" = global i8 0"#,
        r#"@"1" = global ptr «@"1\00""#,
        r#"%"1" = type {} @a = global «%"1\00" undef"#,
        r#"declare void «@"f\00"()"#,
        r#"define void @f(i8 «%"a\00") { ret void }"#,
        r#"define void @f() { «%"a\00" = alloca i8 ret void }"#,
        r#"define void @f() { «"a\00": ret void }"#,
    ] {
        assert_refused(text, "zero byte");
        assert_refused(&text.replace(r"\00", "\0"), "zero byte");
    }
}

#[test]
fn no_named_block_is_taken_for_a_numbered_one() {
    assert_refused(r#"define void @f() { ret void «"\011": ret void }"#, "a block's name");
    let mention = r#"@a = global ptr blockaddress(@f, «%"\011") define void @f() { ret void 1: ret void }"#;
    assert_refused(mention, "a block's name");
}

#[test]
fn an_index_fits_32_bits() {
    let array = "[18446744073709551615 x i8]";
    for instruction in [
        format!("extractvalue {array} undef, «9223372036854775809"),
        format!("insertvalue [1 x {array}] undef, i8 0, 0, «4294967296"),
    ] {
        assert_refused(&format!("define void @f() {{ %a = {instruction} ret void }}"), "fit 32 bits");
    }
    assert_refused("@a = global i8 0 uselistorder ptr @a, { «9223372036854777634, 0 }", "fit 32 bits");
}

#[test]
fn an_order_of_uses_is_a_permutation_that_moves_some() {
    for indices in ["", "0", "0, 1", "1, 1", "2, 0"] {
        let text = format!("define i8 @f(i8 %x) {{ ret i8 %x uselistorder i8 %x, «{{ {indices} }} }}");
        assert_refused(&text, "an order of uses");
    }
}

#[test]
fn faults_at_the_top_level_are_located() {
    for (text, message) in [
        ("«hello", "expected a definition"),
        ("@a = global i8 «1.0", "a constant of type 'i8'"),
        ("@a = global float «0x3FB999999999999A", "a constant of type 'float'"),
        ("@a = global [2 x i8] «[i8 1]", "1 elements do not fit"),
        ("@a = global ptr «@b", "undefined value '@b'"),
        ("@a = global «%T undef", "undefined type '%T'"),
        ("@a = global i8 0, align «3", "power of two"),
        ("@a = global i8 0 «@a = global i8 0", "redefinition"),
        ("«@a = global i8 0, comdat", "comdat '$a'"),
        ("«@a = global i8 trunc (i1 true to i8)", "cannot cast"),
        ("«@a = global ptr addrspace(1) @a", "in place of 'ptr'"),
        ("«@a = global ptr blockaddress(@f, %x) declare void @f()", "no block of '@f'"),
        ("«%T = type { [1 x %T] }", "holds itself"),
        ("«declare internal void @f()", "linkage"),
        ("«declare void @f() memory(some)", "invalid attribute 'memory'"),
        ("attributes #0 = { «nonsense }", "an attribute"),
        ("!0 = !DIFile(«\"a\")", "a field's name"),
        ("«@a = alias i8, ptr @b @b = external global i8", "must point to a definition"),
        ("!0 = !DIFile(filename: ! «1)", "a string or '{'"),
        ("@a = global «i8388609 0", "limited to 1 to 8388608 bits"),
        ("%a = type i8 %t = type target(\"t\", «%a)", "only a struct"),
        ("declare void @f() allockind(«\"a\nb\")", "on one line"),
        ("!0 = !{«!1}", "undefined metadata '!1'"),
        ("!0 = !DIFile(filename: «!1)", "undefined metadata '!1'"),
        ("!0 = !{} «!0 = !{}", "redefinition"),
        ("@a = global ptr @g define void @f() { ret void «define void @g() { ret void }", "an instruction"),
        ("@a = global [1 x i8] c«\"a", "never closed"),
    ] {
        assert_refused(text, message);
    }
}

#[test]
fn faults_in_instructions_are_located() {
    let pad = "pad: landingpad i8 cleanup";
    for (body, message) in [
        ("add i32 «%b, 1", "undefined value '%b'"),
        ("add i8 «%a, 1", "has type 'i32', but 'i8'"),
        ("«%a = add i32 1, 1", "already defined"),
        ("«%0 = add i32 1, 1", "numbered 1 or greater"),
        ("«%x = store i8 0, ptr %p", "cannot have a name"),
        ("«fadd i32 %a, %a", "cannot take operands"),
        ("«zext i32 %a to i8", "cannot cast"),
        ("«load i8, i32 %a", "cannot take operands"),
        ("«load token, ptr %p", "with a size"),
        ("«load atomic i8, ptr %p release, align 1", "ordering"),
        ("«getelementptr { i8 }, ptr %p, i32 0, i32 %a", "names no member"),
        ("extractvalue { i8 } undef, «1", "name no member"),
        ("«shufflevector <1 x i8> undef, <1 x i8> undef, <1 x i32> <i32 2>", "mask"),
        ("«call void (i8, ...) %p(i32 %a)", "an argument of type 'i32'"),
        ("«musttail call i8 %p() fence seq_cst", "returned at once"),
        ("«ret i32 %a next:", "in place of 'void'"),
        ("«br i32 %a, label %b, label %b b:", "cannot take operands"),
        ("«switch i32 %a, label %b [i32 1, label %b i32 1, label %b] b:", "two cases"),
        ("«add i32 %x, 1 %x = add i32 1, 1", "dominate"),
        (&format!("«br label %pad {pad}"), "only unwinding"),
        ("«invoke void %p() to label %b unwind label %b b:", "must unwind to"),
        (
            &format!("%r = invoke i8 %p() to label %b unwind label %pad b: ret void {pad} «freeze i8 %r"),
            "not have returned",
        ),
        (
            &format!("%r = invoke i8 %p() to label %b unwind label %pad {pad} br label %b b: «freeze i8 %r"),
            "not have returned",
        ),
        ("«bitextract i8, i32 %a, i32 0", "cannot take operands"),
        ("«bitinsert b8 0, i32 %a, i32 0", "cannot take operands"),
        ("«load elementwise <2 x i8>, ptr %p", "must be atomic"),
        ("«#dbg_value(i32 %a)", "needs 4 arguments"),
    ] {
        assert_refused(
            &format!("define void @f(i32 %a, ptr %p) personality ptr @f {{ {body} ret void }}"),
            message,
        );
    }
    assert_refused("define void @f(i8 %a, «i8 %a) { ret void }", "two parameters");
}

#[test]
fn bitcode_is_named() {
    assert!(load(b"BC\xc0\xde\x35\x14").is_err_and(|error| error.message.contains("llvm-dis")));
}

#[test]
fn nesting_is_limited() {
    let shapes: [fn(usize) -> String; 5] = [
        |depth| format!("@a = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth)),
        |depth| format!("@a = global i8 {}1{}", "xor (i8 1, i8 ".repeat(depth), ")".repeat(depth)),
        |depth| format!("!0 = {}{}", "!{".repeat(depth), "}".repeat(depth)),
        |depth| format!("!0 = {}null{}", "!DILocation(scope: ".repeat(depth), ")".repeat(depth)),
        |depth| {
            (0..depth).map(|n| format!("%{n} = type {{ %{} }} ", n + 1)).collect::<String>()
                + &format!("%{depth} = type {{}}")
        },
    ];
    on_threads(1, || {
        for shape in shapes {
            let printed = reprint(shape(1999));
            assert_eq!(reprint(&printed), printed);
            for depth in [2010, 9000] {
                assert!(
                    load(shape(depth)).is_err_and(|error| error.message.contains("nesting limit of 2000"))
                );
            }
        }
    });
}
