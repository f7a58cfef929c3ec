//! Arithmetic, and the repeats that cse looks for.

use super::{Generator, Type};

const BINARY: [&str; 9] = ["addi", "muli", "subi", "xori", "andi", "ori", "maxsi", "minui", "subi"];
const PREDICATES: [&str; 6] = ["eq", "ne", "slt", "sge", "ult", "ugt"];

impl Generator {
    pub(super) fn arithmetic(&mut self) {
        let ty = if self.out.chance(90) { Type::Int } else { Type::Long };
        let (left, mut right) = (self.value(ty), self.value(ty));
        let mut operation = self.out.pick(&BINARY);
        if self.out.chance(15) {
            // A positive constant below the width suits both divisions and shifts.
            let amount = self.out.number(1..=9);
            right = self.out.assign(&format!("arith.constant {amount} : {ty}"));
            operation = self.out.pick(&["divsi", "remsi", "divui", "shli", "shrsi", "shrui"]);
        }
        self.define(ty, format!("arith.{operation} {left}, {right} : {ty}"));
    }

    /// Writes an earlier operation again. For a load, memory may have changed since.
    pub(super) fn repeat(&mut self) {
        match self.earlier(|_| true) {
            Some((ty, recipe)) => drop(self.define(ty, recipe)),
            None => self.arithmetic(),
        }
    }

    /// Repeats an operation with its operands swapped, whether or not it is commutative.
    pub(super) fn near_repeat(&mut self) {
        let is_binary = |recipe: &str| {
            let name = recipe.strip_prefix("arith.").unwrap_or_default();
            name.starts_with("cmpi") || BINARY.iter().any(|operation| name.starts_with(operation))
        };
        let Some((ty, recipe)) = self.earlier(is_binary) else { return self.arithmetic() };
        let mut words: Vec<_> = recipe.split(' ').collect();
        let left = words.len() - 4;
        let swapped = format!("{}, {}", words[left + 1], words[left].trim_end_matches(','));
        words.splice(left..left + 2, [swapped.as_str()]);
        self.define(ty, words.join(" "));
    }

    fn earlier(&mut self, suits: impl Fn(&str) -> bool) -> Option<(Type, String)> {
        let recipes = self.scope.iter().filter_map(|value| Some((value.ty, value.recipe.as_deref()?)));
        let recipes: Vec<_> = recipes.filter(|(_, recipe)| suits(recipe)).collect();
        self.out.try_pick(&recipes).map(|(ty, recipe)| (ty, recipe.to_owned()))
    }

    pub(super) fn conversion(&mut self) {
        let ty = self.out.pick(&[Type::Bool, Type::Bool, Type::Int, Type::Long, Type::Index]);
        self.new_scalar(ty);
        let source = self.out.pick(&[Type::Bool, Type::Long, Type::Index]);
        let operation = match source {
            Type::Bool => self.out.pick(&["extui", "extsi"]),
            Type::Long => "trunci",
            _ => "index_cast",
        };
        let value = self.value(source);
        self.define(Type::Int, format!("arith.{operation} {value} : {source} to i32"));
    }

    pub(super) fn new_scalar(&mut self, ty: Type) -> String {
        let recipe = match ty {
            Type::Bool => {
                let predicate = self.out.pick(&PREDICATES);
                format!("arith.cmpi {predicate}, {} : i32", self.values(&[Type::Int; 2]).join(", "))
            }
            Type::Long => {
                let operation = self.out.pick(&["extsi", "extui"]);
                format!("arith.{operation} {} : i32 to i64", self.value(Type::Int))
            }
            Type::Index => {
                let value = self.value(Type::Int);
                let wide = self.out.assign(&format!("arith.index_cast {value} : i32 to index"));
                format!("arith.andi {wide}, %c3 : index")
            }
            _ => format!("arith.constant {} : i32", self.out.number(-3..=7)),
        };
        self.define(ty, recipe)
    }

    /// One step on converted integers cannot give a NaN, whose bits would be unspecified.
    pub(super) fn float_arithmetic(&mut self) {
        let [left, right] = [(); 2].map(|()| {
            let value = self.value(Type::Int);
            self.out.assign(&format!("arith.sitofp {value} : i32 to f32"))
        });
        let operation = self.out.pick(&["addf", "mulf", "subf"]);
        for (left, right) in [(&left, &right), (&right, &left)] {
            let result = self.out.assign(&format!("arith.{operation} {left}, {right} : f32"));
            self.define(Type::Int, format!("arith.bitcast {result} : f32 to i32"));
        }
    }

    pub(super) fn select(&mut self) {
        let ty = self.out.pick(&[Type::Int, Type::Index, Type::Whole, Type::Whole, Type::Window]);
        let operands = self.values(&[Type::Bool, ty, ty]).join(", ");
        self.define(ty, format!("arith.select {operands} : {ty}"));
    }
}
