//! Instructions that compute, branch or handle exceptions.
//!
//! One [`Instruction`] is filled in, and the type of the result is returned. The text seldom spells that type, so it
//! is worked out from the operands: `icmp eq <4 x i8> %a, %b` gives `<4 x i1>`. Whether the operands suit each other
//! is left to the verifier, which must check that after each pass anyway.

use dynpass_ir::{Attr, Block, Type, Value, name};
use smallvec::SmallVec;

use super::constants::mismatch;
use super::lexer::Kind;
use super::parser::{Entries, Parsed, Parser, fail};
use crate::keywords::TAILS;
use crate::opcode::Opcode;
use crate::types::{self, COMMON, result_type};

/// The parts of the instruction that is being read. One is reused for a whole function.
#[derive(Default)]
pub(super) struct Instruction {
    pub opcode: Opcode,
    pub operands: Vec<Value>,
    pub successors: Vec<Block>,
    pub properties: Entries,
}

/// The type of an instruction's result, if it has one.
pub(super) type ResultType = Parsed<Option<Type>>;

impl Parser<'_> {
    /// Reads a type and a value, and returns the type.
    #[inline]
    pub fn operand(&mut self, into: &mut Instruction) -> Parsed<Type> {
        let ty = self.ty()?;
        into.operands.push(self.value(ty)?);
        Ok(ty)
    }

    /// The same, after a comma.
    pub fn next_operand(&mut self, into: &mut Instruction) -> Parsed<Type> {
        self.mark(b',')?;
        self.operand(into)
    }

    pub fn successor(&mut self, into: &mut Instruction) -> Parsed<()> {
        self.label().map(|block| into.successors.push(block))
    }

    fn next_successor(&mut self, into: &mut Instruction) -> Parsed<()> {
        self.mark(b',')?;
        self.successor(into)
    }

    /// `[label %a, label %b]`.
    pub fn successor_list(&mut self, into: &mut Instruction) -> Parsed<()> {
        self.mark(b'[')?;
        self.list(b']', |parser| parser.successor(into))
    }

    /// Reads from the opcode up to the attachments.
    pub fn instruction(&mut self, into: &mut Instruction) -> ResultType {
        use Opcode::*;
        into.operands.clear();
        into.successors.clear();
        into.properties.clear();
        let position = self.token.start;
        let opcode = match Opcode::named(self.text()) {
            Some(opcode) if opcode.is_instruction() && !matches!(opcode, CondBr | Dbg) => opcode,
            _ if self.at(Kind::Record) => return self.debug_record(into).map(|()| None),
            _ => {
                into.properties.set(name!("tail"), self.one_of(TAILS, "an instruction")?);
                if self.text() == b"call" { Call } else { return self.expected("'call'") }
            }
        };
        into.opcode = opcode;
        self.bump();
        self.modifiers(opcode, &mut into.properties)?;
        match opcode {
            _ if opcode.is_binary() || matches!(opcode, ICmp | FCmp) => {
                let ty = self.operand(into)?;
                self.mark(b',')?;
                into.operands.push(self.value(ty)?);
                Ok(result_type(opcode, &[ty, ty]))
            }
            _ if opcode.is_cast() => {
                self.operand(into)?;
                self.word("to")?;
                self.ty().map(Some)
            }
            FNeg | Freeze | Select | GetElementPtr | ExtractElement | InsertElement | ShuffleVector
            | BitInsert => {
                if opcode == GetElementPtr {
                    into.properties.set(name!("type"), self.ty()?);
                    self.mark(b',')?;
                }
                let mut types = SmallVec::<[Type; 4]>::from_slice(&[self.operand(into)?]);
                while self.eat_operand_comma() {
                    types.push(self.operand(into)?);
                }
                match result_type(opcode, &types) {
                    None => fail(position, "this has the wrong number of operands"),
                    result => Ok(result),
                }
            }
            Phi => self.phi(into).map(Some),
            ExtractValue | InsertValue => self.member_access(into).map(Some),
            BitExtract => {
                let ty = self.ty()?;
                self.next_operand(into)?;
                self.next_operand(into)?;
                Ok(Some(ty))
            }
            VaArg => {
                self.operand(into)?;
                self.mark(b',')?;
                self.ty().map(Some)
            }
            Alloca => self.alloca(into).map(Some),
            Load | Store | Fence | AtomicRmw | CmpXchg => self.access(into),
            Call | Invoke | CallBr => self.call(into),
            LandingPad | CatchSwitch | CatchPad | CleanupPad => self.pad(into).map(Some),
            _ => self.terminator(into).map(|()| None),
        }
    }

    fn phi(&mut self, into: &mut Instruction) -> Parsed<Type> {
        let ty = self.ty()?;
        // A phi in a block without predecessors has no incoming value.
        let mut has_more = self.at_mark(b'[');
        while has_more {
            self.mark(b'[')?;
            into.operands.push(self.value(ty)?);
            self.mark(b',')?;
            into.successors.push(self.block()?);
            self.mark(b']')?;
            has_more = self.eat_operand_comma();
        }
        Ok(ty)
    }

    fn member_access(&mut self, into: &mut Instruction) -> Parsed<Type> {
        let aggregate = self.operand(into)?;
        if into.opcode == Opcode::InsertValue {
            self.next_operand(into)?;
        }
        self.mark(b',')?;
        let position = self.token.start;
        let mut indices = SmallVec::<[i64; 4]>::from_slice(&[self.index()?.into()]);
        while self.eat_operand_comma() {
            indices.push(self.index()?.into());
        }
        into.properties.set(name!("indices"), Attr::integer_array(64, indices.iter().copied()));
        match types::extracted(aggregate, indices.into_iter()) {
            Some(member) => Ok(if into.opcode == Opcode::InsertValue { aggregate } else { member }),
            None => fail(position, "these indices name no member of the aggregate"),
        }
    }

    fn terminator(&mut self, into: &mut Instruction) -> Parsed<()> {
        match into.opcode {
            Opcode::Ret => match self.type_for("a value", |ty| ty.signature().is_none())? {
                ty if ty == COMMON.void => Ok(()),
                ty => self.value(ty).map(|value| into.operands.push(value)),
            },
            Opcode::Br if self.text() == b"label" => self.successor(into),
            // The two forms of `br` are two operations, since they have different operands and successors.
            Opcode::Br => {
                into.opcode = Opcode::CondBr;
                self.operand(into)?;
                self.next_successor(into)?;
                self.next_successor(into)
            }
            Opcode::Switch => self.switch(into),
            Opcode::IndirectBr => {
                self.operand(into)?;
                self.mark(b',')?;
                self.successor_list(into)
            }
            Opcode::Resume => self.operand(into).map(drop),
            Opcode::CatchRet => {
                self.token_after("from", into)?;
                self.word("to")?;
                self.successor(into)
            }
            Opcode::CleanupRet => {
                self.token_after("from", into)?;
                self.unwind_target(into).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn switch(&mut self, into: &mut Instruction) -> Parsed<()> {
        let ty = self.operand(into)?;
        self.next_successor(into)?;
        self.mark(b'[')?;
        let mut values = Vec::new();
        while !self.eat_mark(b']') {
            let position = self.token.start;
            match self.typed_constant()? {
                (found, value) if found == ty => values.push(value),
                (found, _) => return mismatch(position, found, ty),
            }
            self.next_successor(into)?;
        }
        into.properties.set(name!("values"), Attr::array(&values));
        Ok(())
    }

    fn token_after(&mut self, word: &str, into: &mut Instruction) -> Parsed<()> {
        self.word(word)?;
        self.value(COMMON.token).map(|token| into.operands.push(token))
    }

    /// Returns whether it is a block, and not the caller.
    fn unwind_target(&mut self, into: &mut Instruction) -> Parsed<bool> {
        self.word("unwind")?;
        if self.eat("to") { self.word("caller").map(|()| false) } else { self.successor(into).map(|()| true) }
    }

    fn pad(&mut self, into: &mut Instruction) -> Parsed<Type> {
        if into.opcode == Opcode::LandingPad {
            let ty = self.ty()?;
            into.properties.set_flag(name!("cleanup"), self.eat("cleanup"));
            while let Some(word) = self.eat_one_of(&["catch", "filter"]) {
                let position = self.token.start;
                if types::is_array(self.operand(into)?) != (word == "filter") {
                    return fail(position, "a filter must be an array, and a catch must not");
                }
            }
            return Ok(ty);
        }
        self.token_after("within", into)?;
        if into.opcode == Opcode::CatchSwitch {
            self.successor_list(into)?;
            let unwinds = self.unwind_target(into)?;
            into.properties.set_flag(name!("unwinds"), unwinds);
        } else {
            self.mark(b'[')?;
            self.list(b']', |parser| parser.operand(into).map(drop))?;
        }
        Ok(COMMON.token)
    }
}
