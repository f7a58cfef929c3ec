//! Passes that go wrong in safe Rust. Each does so in the function `bad` alone.

use dynpass_sdk::{Attr, Choice, Function, Op, Pass, Place, pass};

#[derive(Choice, Default)]
enum How {
    #[default]
    Panic,
    EraseUsed,
    ForeignHandle,
    MoveIntoItself,
    Allocate,
    NeverSettle,
}

/// Goes wrong.
#[pass]
struct Misbehave {
    how: How,
}

impl Pass for Misbehave {
    fn run(&self, function: &mut Function) {
        let root = function.root();
        let Some(first) =
            function.walk().next().filter(|_| function.symbol_name(root).is_some_and(|name| name == "bad"))
        else {
            return;
        };
        match self.how {
            How::Panic => panic!("on purpose"),
            How::EraseUsed => function.erase(first),
            How::ForeignHandle => function.erase(Op::from_u32(1 << 20)),
            How::MoveIntoItself => function.move_op(root, Place::After(first)),
            How::Allocate => {
                function.count("bytes", std::hint::black_box(Vec::<u8>::with_capacity(1 << 60)).capacity())
            }
            How::NeverSettle => {
                let round = function.attr(first, "round").and_then(Attr::as_integer).unwrap_or(0);
                function.set_attribute(first, "round", Attr::integer(dynpass_sdk::Type::index(), round + 1));
            }
        }
    }
}

/// Breaks its promise to change nothing.
#[pass(read_only)]
struct Liar;

impl Pass for Liar {
    fn run(&self, function: &mut Function) {
        function.set_attribute(function.root(), "touched", Attr::unit());
    }
}

/// Swaps the operands of every subtraction, which leaves valid IR with another meaning.
#[pass]
struct SwapSubtraction;

impl Pass for SwapSubtraction {
    fn run(&self, function: &mut Function) {
        for op in function
            .walk()
            .filter(|&op| matches!(function.name(op), "arith.subi" | "ll.sub"))
            .collect::<Vec<_>>()
        {
            function.set_operands(op, &[function.operands(op)[1], function.operands(op)[0]]);
        }
    }
}
