//! Affine expressions, maps and sets.

use dynpass_model::{AffineExpr, AffineKind, AffineMap, AffineOp, IntegerSet};

use super::Writer;

/// Writes a dimension, or a symbol if the flag is set, given its position.
type Leaf<'l, 'a> = &'l mut dyn FnMut(&mut Writer<'a>, bool, u32);

fn numbered(writer: &mut Writer, is_symbol: bool, position: u32) {
    writer.write(if is_symbol { "s" } else { "d" });
    writer.integer(position);
}

impl<'a> Writer<'a> {
    /// Writes an expression. `leaf` writes a dimension, or a symbol if its flag is set, given the position.
    pub fn affine_expression(&mut self, expression: AffineExpr, leaf: &mut dyn FnMut(&mut Self, bool, u32)) {
        match expression.kind() {
            AffineKind::Dimension(position) => leaf(self, false, position),
            AffineKind::Symbol(position) => leaf(self, true, position),
            AffineKind::Constant(value) => self.integer(value),
            AffineKind::Binary(AffineOp::Add, left, right) => {
                self.affine_expression(left, leaf);
                self.affine_term(right, leaf);
            }
            AffineKind::Binary(AffineOp::Mul, left, right) if right.as_constant() == Some(-1) => {
                self.write("-");
                self.affine_operand(left, leaf);
            }
            AffineKind::Binary(op, left, right) => {
                self.affine_operand(left, leaf);
                self.write(match op {
                    AffineOp::Mod => " mod ",
                    AffineOp::FloorDiv => " floordiv ",
                    AffineOp::CeilDiv => " ceildiv ",
                    AffineOp::Mul | AffineOp::Add => " * ",
                });
                self.affine_operand(right, leaf);
            }
        }
    }

    fn affine_operand(&mut self, operand: AffineExpr, leaf: Leaf<'_, 'a>) {
        let is_binary = matches!(operand.kind(), AffineKind::Binary(..));
        self.write(if is_binary { "(" } else { "" });
        self.affine_expression(operand, leaf);
        self.write(if is_binary { ")" } else { "" });
    }

    /// Writes the right side of a sum with its sign.
    fn affine_term(&mut self, term: AffineExpr, leaf: Leaf<'_, 'a>) {
        // The lowest number has no positive twin that could be read back.
        const LOWEST: i64 = -i64::MAX;
        match (term.with_constant(AffineOp::Mul), term.as_constant()) {
            (Some((negated, -1)), _) => {
                self.write(" - ");
                match negated.sides(AffineOp::Add) {
                    Some(_) => self.affine_operand(negated, leaf),
                    None => self.affine_expression(negated, leaf),
                }
            }
            (Some((scaled, factor @ LOWEST..-1)), _) => {
                self.write(" - ");
                self.affine_operand(scaled, leaf);
                self.write(" * ");
                self.integer(-factor);
            }
            (_, Some(value @ LOWEST..0)) => {
                self.write(" - ");
                self.integer(-value);
            }
            _ if term.sides(AffineOp::Add).is_some() && !self.flattens_sums => {
                self.write(" + ");
                self.affine_operand(term, leaf);
            }
            _ => {
                self.write(" + ");
                self.affine_expression(term, leaf);
            }
        }
    }

    fn affine_inputs(&mut self, dimensions: u32, symbols: u32) {
        self.write("(");
        self.separated(0..dimensions, |writer, position| numbered(writer, false, position));
        self.write(")");
        if symbols > 0 {
            self.write("[");
            self.separated(0..symbols, |writer, position| numbered(writer, true, position));
            self.write("]");
        }
    }

    /// Writes `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map(&mut self, map: AffineMap) {
        self.affine_inputs(map.dimensions, map.symbols);
        self.write(" -> (");
        self.separated(map.results, |writer, &result| writer.affine_expression(result, &mut numbered));
        self.write(")");
    }

    pub(super) fn integer_set(&mut self, set: IntegerSet) {
        self.write("affine_set<");
        self.affine_inputs(set.dimensions, set.symbols);
        self.write(" : (");
        self.separated(set.constraints.iter().zip(set.equalities), |writer, (&constraint, &is_equality)| {
            writer.affine_expression(constraint, &mut numbered);
            writer.write(if is_equality == 1 { " == 0" } else { " >= 0" });
        });
        self.write(")>");
    }
}
