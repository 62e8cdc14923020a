//! Reads one instruction.

use super::body::read_block_reference;
use super::cursor::{Cursor, Parsed};
use super::dual;
use super::inline_asm;
use super::registers::{RegisterNames, notes, set_class};
use crate::mir::{
    Block, FrameIndex, Function, Global, Inst, InstFlags, Operand, Place, Reg, RegFlags, RegOperand, VReg, check_shape,
};
use crate::target::{Desc, Opcode, OpcodeFlags, SubReg};

/// What starts the text after the last operand.
const TAIL_WORDS: [&str; 9] = [
    "debug-location",
    "debug-instr-number",
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
];

/// What starts an operand of the form `word(...)`.
const SYMBOL_WORDS: [&str; 9] = [
    "target-flags",
    "target-index",
    "blockaddress",
    "intrinsic",
    "intpred",
    "floatpred",
    "shufflemask",
    "lanemask",
    "liveout",
];
const TYPE_WORDS: [&str; 4] = ["half", "bfloat", "float", "double"];

pub(super) struct InstructionReader<'a> {
    pub function: &'a mut Function,
    pub names: &'a mut RegisterNames,
    /// The instructions with a block among their operands, each once.
    pub naming_blocks: Vec<Inst>,
    operands: Vec<Operand>,
}

/// The commonest come first.
const REGISTER_FLAGS: [(&str, RegFlags); 10] = [
    ("implicit", RegFlags::IMPLICIT),
    ("killed", RegFlags::KILLED),
    ("implicit-def", RegFlags::IMPLICIT.union(RegFlags::DEF)),
    ("dead", RegFlags::DEAD),
    ("undef", RegFlags::UNDEF),
    ("def", RegFlags::DEF),
    ("early-clobber", RegFlags::EARLY_CLOBBER),
    ("internal", RegFlags::INTERNAL),
    ("renamable", RegFlags::RENAMABLE),
    ("debug-use", RegFlags::empty()),
];

/// Takes the flags before a register, and adds them to those that its place implies.
fn register_flags(cursor: &mut Cursor, implied: RegFlags, is_debug: bool) -> Parsed<RegFlags> {
    let mut flags = implied;
    while cursor.peek().is_ascii_lowercase()
        && let Some((word, flag)) = REGISTER_FLAGS.into_iter().find(|entry| cursor.eat_word(entry.0))
    {
        if (flag.is_empty() && !is_debug) || (!flag.is_empty() && flags.contains(flag)) {
            return Err(misplaced(word, flag));
        }
        cursor.skip_space();
        flags |= flag;
    }
    Ok(flags)
}

#[cold]
fn misplaced(word: &str, flag: RegFlags) -> String {
    if flag.is_empty() {
        format!("only a debug instruction reads a register with `{word}`")
    } else {
        format!("the flag `{word}` is repeated, or follows from what comes before it")
    }
}

fn at_register(cursor: &Cursor) -> bool {
    matches!(cursor.peek(), b'%' | b'$') || (cursor.peek() == b'_' && !cursor.peek_at(1).is_ascii_alphanumeric())
}

fn at_tail(mut cursor: Cursor) -> bool {
    TAIL_WORDS.contains(&cursor.word())
}

fn ends_operand(cursor: &Cursor) -> bool {
    matches!(cursor.peek(), b',' | b'{') || (cursor.peek() == b':' && cursor.peek_at(1) == b':')
}

impl<'a> InstructionReader<'a> {
    pub fn new(function: &'a mut Function, names: &'a mut RegisterNames) -> Self {
        Self { function, names, naming_blocks: Vec::new(), operands: Vec::new() }
    }

    pub fn read(&mut self, cursor: &mut Cursor, block: Block, line: u32) -> Parsed<Inst> {
        self.operands.clear();
        self.read_results(cursor)?;
        let (flags, opcode, partner) = self.read_opcode(cursor)?;
        self.read_sources(cursor, opcode)?;
        let tail = if cursor.at_end() { "" } else { cursor.balanced(|cursor| cursor.peek() == b'{')? };
        if tail.starts_with(',') {
            return Err("an operand is missing before a comma".into());
        }
        let Some(partner) = partner else { return self.insert(block, opcode, flags, tail, line) };
        let [first, second] = dual::split(self.function.target(), [opcode, partner], &self.operands)?;
        self.operands = first.1;
        self.insert(block, first.0, flags, tail, line)?;
        self.operands = second.1;
        self.insert(block, second.0, flags, tail, line)
    }

    #[inline]
    fn insert(&mut self, block: Block, opcode: Opcode, flags: InstFlags, tail: &str, line: u32) -> Parsed<Inst> {
        self.apply_table(opcode)?;
        let inst = self.function.insert(Place::End(block), opcode, &self.operands);
        if !tail.is_empty() {
            self.function.set_tail(inst, tail);
        }
        let data = self.function.inst_mut(inst);
        data.flags = flags;
        data.line = line;
        if self.operands.iter().any(|operand| operand.as_block().is_some()) {
            self.naming_blocks.push(inst);
        }
        Ok(inst)
    }

    fn read_sources(&mut self, cursor: &mut Cursor, opcode: Opcode) -> Parsed<()> {
        cursor.skip_space();
        loop {
            if cursor.at_end() || ends_operand(cursor) {
                return Ok(());
            }
            let Some(operand) = self.read_operand(cursor, opcode)? else { return Ok(()) };
            self.operands.push(operand);
            if !cursor.eat_token(b',') {
                return if cursor.at_end() || ends_operand(cursor) { Ok(()) } else { Err(cursor.expected("a comma")) };
            }
        }
    }

    fn read_results(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        loop {
            let flags = register_flags(cursor, RegFlags::DEF, false)?;
            if self.operands.is_empty() && flags == RegFlags::DEF && !at_register(cursor) {
                return Ok(());
            }
            let result = self.read_register(cursor, flags)?;
            self.operands.push(Operand::Reg(result));
            if !cursor.eat_token(b',') {
                return if cursor.eat_token(b'=') { Ok(()) } else { Err(cursor.expected("`=`")) };
            }
        }
    }

    /// A dual-issue instruction has a second opcode.
    fn read_opcode(&mut self, cursor: &mut Cursor) -> Parsed<(InstFlags, Opcode, Option<Opcode>)> {
        let mut flags = InstFlags::empty();
        loop {
            let word = cursor.word();
            if word.is_empty() {
                return Err(cursor.expected("an opcode"));
            }
            if word.as_bytes()[0].is_ascii_lowercase()
                && let Some(flag) = InstFlags::from_word(word)
            {
                flags |= flag;
                cursor.skip_space();
                continue;
            }
            let target = self.function.target();
            if let Some(opcode) = target.find_opcode(word) {
                return Ok((flags, opcode, None));
            }
            let [first, second] = dual::opcodes(target, word).ok_or_else(|| format!("unknown opcode `{word}`"))?;
            return Ok((flags, first, Some(second)));
        }
    }

    /// `None` at the start of the tail.
    fn read_operand(&mut self, cursor: &mut Cursor, opcode: Opcode) -> Parsed<Option<Operand>> {
        let start = *cursor;
        let operand = match cursor.peek() {
            b'0'..=b'9' | b'-' => {
                let value = cursor.integer()?;
                if opcode.is_inline_asm() && (cursor.starts_with(" /*") || cursor.starts_with("/*")) {
                    // llc says in a comment what these numbers mean, and tests match on that.
                    cursor.skip_space();
                    Operand::Other(self.function.keep_text(cursor.since(start).trim_ascii_end()))
                } else {
                    Operand::Imm(value)
                }
            }
            b'%' if !cursor.peek_at(1).is_ascii_digit() => self.read_reference(cursor)?,
            _ if at_register(cursor) => Operand::Reg(self.read_register(cursor, RegFlags::empty())?),
            _ => match register_flags(cursor, RegFlags::empty(), opcode.is_debug())? {
                flags if at_register(cursor) || !flags.is_empty() => Operand::Reg(self.read_register(cursor, flags)?),
                _ if at_tail(start) => return Ok(None),
                _ if self.at_symbol(*cursor, opcode) => self.read_symbol(cursor)?,
                _ => return Err(cursor.expected("an operand")),
            },
        };
        Ok(Some(operand))
    }

    /// Whether the text starts as an operand that is no register and no number.
    fn at_symbol(&self, mut cursor: Cursor, opcode: Opcode) -> bool {
        let is_dotted = cursor.peek() == b'.';
        let word = cursor.word();
        let is_integer_type = word.strip_prefix(['i', 's', 'p']).is_some_and(|bits| bits.parse::<u32>().is_ok());
        match cursor.peek() {
            // llc prints the number of these opcodes as a list of named fields.
            _ if is_dotted => {
                let name = self.function.target().opcode_name(opcode);
                name == "S_DELAY_ALU" || name.starts_with("S_WAIT")
            }
            _ if opcode.is_inline_asm() && inline_asm::starts_operand(word) => true,
            next if word.is_empty() => matches!(next, b'@' | b'&' | b'!' | b'<'),
            b'(' if SYMBOL_WORDS.contains(&word) => true,
            b' ' if is_integer_type || TYPE_WORDS.contains(&word) => true,
            // A register mask, or a directive of call frame information.
            _ => self.function.target().flags(opcode).intersects(OpcodeFlags::CALL | OpcodeFlags::META),
        }
    }

    /// Reads what starts with `%` and a letter.
    fn read_reference(&mut self, cursor: &mut Cursor) -> Parsed<Operand> {
        if cursor.eat_str("%subreg.") {
            return self.read_subregister(cursor).map(Operand::SubRegIndex);
        }
        if cursor.eat_str("%bb.") {
            return read_block_reference(cursor).map(Operand::Block);
        }
        let fixed = cursor.eat_str("%fixed-stack.");
        if fixed || cursor.eat_str("%stack.") {
            let index = FrameIndex { id: cursor.id()?, fixed };
            if cursor.eat(b'.') {
                let name = self.function.keep_text(cursor.symbol());
                self.function.frame_names.insert(index, name);
            }
            return Ok(Operand::FrameIndex(index));
        }
        if ["%ir.", "%ir-block.", "%const.", "%jump-table."].iter().any(|prefix| cursor.starts_with(prefix)) {
            return self.read_symbol(cursor);
        }
        self.read_register(cursor, RegFlags::empty()).map(Operand::Reg)
    }

    /// Reads a global, or keeps the operand as text.
    fn read_symbol(&mut self, cursor: &mut Cursor) -> Parsed<Operand> {
        let start = *cursor;
        let mut flags = "";
        if cursor.eat_str("target-flags(") {
            flags = cursor.balanced(|cursor| cursor.peek() == b')')?;
            cursor.eat_token(b')');
        }
        if !cursor.eat(b'@') {
            *cursor = start;
            return Ok(Operand::Other(self.function.keep_text(cursor.balanced(ends_operand)?)));
        }
        let name = format!("@{}", cursor.symbol());
        if name == "@" || name.matches('"').count() == 1 {
            return Err(cursor.expected("a global's whole name"));
        }
        let offset = if cursor.eat_token(b'+') {
            cursor.integer()?
        } else if cursor.eat_token(b'-') {
            cursor.integer()?.wrapping_neg()
        } else {
            0
        };
        Ok(Operand::Global(self.function.intern_global(Global { name, flags: flags.to_owned(), offset })))
    }

    fn read_subregister(&self, cursor: &mut Cursor) -> Parsed<SubReg> {
        let name = cursor.word();
        self.function.target().registers().find_subregister(name).ok_or_else(|| format!("unknown subregister `{name}`"))
    }

    fn read_register(&mut self, cursor: &mut Cursor, flags: RegFlags) -> Parsed<RegOperand> {
        let mut operand = RegOperand::new(self.names.read(self.function, cursor)?, SubReg::WHOLE, flags);
        if !matches!(cursor.peek(), b',' | b'\n') {
            self.read_suffixes(cursor, &mut operand)?;
        }
        Ok(operand)
    }

    /// Reads what may follow a register: a subregister index, a class, a tie and a type.
    fn read_suffixes(&mut self, cursor: &mut Cursor, operand: &mut RegOperand) -> Parsed<()> {
        let only_virtual = |what: &str| format!("only a virtual register can have {what}");
        if cursor.eat(b'.') {
            operand.vreg().ok_or_else(|| only_virtual("a subregister index"))?;
            operand.sub = self.read_subregister(cursor)?;
        }
        cursor.skip_space();
        if cursor.peek() == b':' && cursor.peek_at(1) != b':' {
            cursor.eat_token(b':');
            set_class(self.function, operand.vreg().ok_or_else(|| only_virtual("a class"))?, cursor.word())?;
        }
        while cursor.peek() == b'(' {
            let start = *cursor;
            cursor.eat_token(b'(');
            let is_tie = cursor.eat_str("tied-def");
            if is_tie {
                cursor.skip_space();
                operand.tied = Some(u8::try_from(cursor.id()?).map_err(|_| "no result has such a position")?);
            }
            cursor.balanced(|cursor| cursor.peek() == b')')?;
            if !cursor.eat(b')') {
                return Err(cursor.expected("`)`"));
            }
            if !is_tie {
                let vreg = operand.vreg().ok_or_else(|| only_virtual("a type"))?;
                self.set_type(vreg, cursor.since(start))?;
            }
        }
        Ok(())
    }

    fn set_type(&mut self, vreg: VReg, written: &str) -> Parsed<()> {
        let known = notes(self.function, vreg).low_level_type;
        let known = self.function.text(known);
        if known.is_empty() {
            notes(self.function, vreg).low_level_type = self.function.keep_text(written);
        } else if known != written && known.replace(' ', "") != written.replace(' ', "") {
            return Err(format!(
                "{} has type {known} already, not {written}",
                self.function.describe(Reg::Virtual(vreg))
            ));
        }
        Ok(())
    }

    /// Checks the operands against the opcode's table, and adds what the table implies.
    fn apply_table(&mut self, opcode: Opcode) -> Parsed<()> {
        let target = self.function.target();
        let desc = target.desc(opcode);
        let mut has_ties = false;
        for (position, operand) in self.operands.iter_mut().enumerate() {
            let Operand::Reg(reg) = operand else { continue };
            has_ties |= reg.tied.is_some();
            match (desc.slots().get(position), reg.reg) {
                (Some(slot), _) if slot.early_clobber => reg.flags |= RegFlags::EARLY_CLOBBER,
                (None, Reg::Physical(listed)) if reg.is(RegFlags::IMPLICIT) => {
                    reg.reg = Reg::Physical(target.for_wave(listed))
                }
                _ => {}
            }
        }
        if has_ties {
            drop_implied_ties(desc, &mut self.operands)?;
        }
        check_shape(target, opcode, &self.operands)
    }
}

/// Ties are kept only if the opcode's table lacks one of them, and then all are, as llc prints them.
fn drop_implied_ties(desc: Desc, operands: &mut [Operand]) -> Parsed<()> {
    let mut are_implied = true;
    for (position, operand) in operands.iter().enumerate() {
        let Some(result) = operand.as_reg().and_then(|reg| reg.tied) else { continue };
        if !operands.get(usize::from(result)).and_then(Operand::as_reg).is_some_and(RegOperand::is_def) {
            return Err("`tied-def` names no result".into());
        }
        are_implied &= desc.slots().get(position).is_some_and(|slot| slot.tied == Some(result));
    }
    if are_implied {
        for reg in operands.iter_mut().filter_map(Operand::as_reg_mut) {
            reg.tied = None;
        }
    }
    Ok(())
}
