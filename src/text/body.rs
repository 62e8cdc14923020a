//! Reads a function's body: block labels, their lists, and bundles.

use hashbrown::HashMap;

use super::cursor::{Cursor, Parsed};
use super::instruction::InstructionReader;
use super::label::read_attributes;
use super::registers::RegisterNames;
use crate::mir::{Block, Edge, Error, Function, Id, IdVec, Inst, InstFlags, Operand, Reg, Text};

pub(super) fn read_body(
    function: &mut Function,
    names: &mut RegisterNames,
    text: &str,
    first_line: u32,
) -> Result<(), Error> {
    function.reserve(text.len() / 48, text.len() / 12);
    let mut reader = BodyReader {
        instructions: InstructionReader::new(function, names),
        numbers: HashMap::new(),
        block: None,
        lists_successors: IdVec::default(),
        in_bundle: false,
    };
    let mut cursor = Cursor::new(text);
    let mut line = first_line;
    while !cursor.is_exhausted() {
        reader.read_line(&mut cursor, line).map_err(|cause| Error::new(line, cause))?;
        cursor.next_line();
        line += 1;
    }
    if reader.in_bundle {
        return Err(Error::new(line - 1, "a bundle's `}` is missing"));
    }
    let BodyReader { numbers, lists_successors, instructions: InstructionReader { naming_blocks, .. }, .. } = reader;
    resolve_blocks(function, &numbers, &naming_blocks)?;
    let mut later = &naming_blocks[..];
    for block in lists_successors.ids() {
        let own = later.iter().take_while(|&&inst| function.block_of(inst) == Some(block)).count();
        if lists_successors[block] {
            function.normalize_probabilities(block);
        } else {
            function.set_successors(block, function.successors_by(block, later[..own].iter().copied()));
        }
        later = &later[own..];
    }
    check_classes(function)
}

struct BodyReader<'a> {
    instructions: InstructionReader<'a>,
    /// By the number in the label. Until the end, references hold that number in place of an id.
    numbers: HashMap<usize, Block>,
    block: Option<Block>,
    lists_successors: IdVec<Block, bool>,
    in_bundle: bool,
}

impl BodyReader<'_> {
    fn read_line(&mut self, cursor: &mut Cursor, line: u32) -> Parsed<()> {
        cursor.skip_space();
        match (cursor.peek(), self.block) {
            (b'\n' | b';' | b'#', _) => return Ok(()),
            (b'b', _) if cursor.eat_str("bb.") => self.read_label(cursor, line)?,
            (_, None) => return Err(cursor.expected("a block label such as `bb.0:`")),
            (b's', Some(block)) if eat_key(cursor, "successors") => self.read_successors(cursor, block)?,
            (b'l', Some(block)) if eat_key(cursor, "liveins") => self.read_live_ins(cursor, block)?,
            (b'}', _) if self.in_bundle => {
                cursor.advance(1);
                self.in_bundle = false;
            }
            (_, Some(block)) => {
                let inst = self.instructions.read(cursor, block, line)?;
                if self.in_bundle {
                    self.instructions.function.inst_mut(inst).flags |= InstFlags::IN_BUNDLE;
                } else if cursor.eat_token(b'{') {
                    self.instructions.function.inst_mut(inst).flags |= InstFlags::STARTS_BUNDLE;
                    self.in_bundle = true;
                }
            }
        }
        cursor.skip_space();
        if cursor.at_end() { Ok(()) } else { Err(cursor.expected("a comma or the end of the line")) }
    }

    fn read_label(&mut self, cursor: &mut Cursor, line: u32) -> Parsed<()> {
        let number = cursor.id()?;
        let label = cursor.balanced(|cursor| cursor.peek() == b':')?;
        if !cursor.eat(b':') || !(label.is_empty() || label.starts_with(['.', ' ', '('])) {
            return Err("expected a block label such as `bb.0:`".into());
        }
        if self.in_bundle {
            return Err("a bundle's `}` is missing".into());
        }
        let function = &mut *self.instructions.function;
        let block = function.new_block();
        function.block_mut(block).label = function.keep_text(label);
        function.block_mut(block).attributes = read_attributes(label);
        function.block_mut(block).line = line;
        self.lists_successors.push(false);
        self.block = Some(block);
        if self.numbers.insert(Block::new(number as usize).index(), block).is_some() {
            return Err(format!("bb.{number} is defined twice"));
        }
        Ok(())
    }

    fn read_successors(&mut self, cursor: &mut Cursor, block: Block) -> Parsed<()> {
        self.lists_successors[block] = true;
        while !cursor.at_end() {
            if !cursor.eat_str("%bb.") {
                return Err(cursor.expected("a block"));
            }
            let mut edge = Edge { to: read_block_reference(cursor)?, probability: 0 };
            if cursor.eat_token(b'(') {
                let word = cursor.word();
                let number = word.strip_prefix("0x").map_or(word.parse(), |digits| u32::from_str_radix(digits, 16));
                match number {
                    Ok(probability) if cursor.eat_token(b')') => edge.probability = probability,
                    _ => return Err("malformed probability".into()),
                }
            }
            self.instructions.function.block_mut(block).successors.push(edge);
            if !cursor.eat_token(b',') {
                break;
            }
        }
        Ok(())
    }

    fn read_live_ins(&mut self, cursor: &mut Cursor, block: Block) -> Parsed<()> {
        let InstructionReader { function, names, .. } = &mut self.instructions;
        while !cursor.at_end() {
            let Reg::Physical(reg) = names.read(function, cursor)? else {
                return Err("a live-in has to be a physical register".into());
            };
            let mask = if cursor.eat_token(b':') { function.keep_text(cursor.word()) } else { Text::default() };
            function.block_mut(block).live_ins.push((reg, mask));
            if !cursor.eat_token(b',') {
                break;
            }
        }
        Ok(())
    }
}

fn eat_key(cursor: &mut Cursor, key: &str) -> bool {
    let mut ahead = *cursor;
    let found = ahead.eat_str(key) && ahead.eat_token(b':');
    if found {
        *cursor = ahead;
    }
    found
}

/// Reads what follows `%bb.`, and gives the number as it is written.
pub(super) fn read_block_reference(cursor: &mut Cursor) -> Parsed<Block> {
    let number = cursor.id()?;
    if cursor.eat(b'.') {
        cursor.symbol();
    }
    Ok(Block::new(number as usize))
}

fn resolve_blocks(function: &mut Function, numbers: &HashMap<usize, Block>, insts: &[Inst]) -> Result<(), Error> {
    let resolve = |written: &mut Block, line| -> Result<(), Error> {
        let number = written.index();
        *written = *numbers.get(&number).ok_or_else(|| Error::new(line, format!("there is no block bb.{number}")))?;
        Ok(())
    };
    for block in (0..function.block_capacity()).map(Block::new) {
        let data = function.block_mut(block);
        for edge in &mut data.successors {
            resolve(&mut edge.to, data.line)?;
        }
    }
    for &inst in insts {
        let line = function.inst(inst).line;
        for operand in function.operands_mut(inst) {
            if let Operand::Block(written) = operand {
                resolve(written, line)?;
            }
        }
    }
    Ok(())
}

fn check_classes(function: &Function) -> Result<(), Error> {
    let is_described = |vreg| {
        let info = &function.regs[vreg];
        info.class().is_some()
            || info.notes.as_ref().is_some_and(|notes| !(notes.bank.is_empty() && notes.low_level_type.is_empty()))
    };
    let Some(vreg) = function.regs.ids().find(|&vreg| !is_described(vreg)) else { return Ok(()) };
    let mention =
        function.all_insts().find(|&inst| function.operands(inst).iter().any(|operand| operand.vreg() == Some(vreg)));
    let line = mention.map_or(function.line, |inst| function.inst(inst).line);
    Err(Error::new(line, format!("{} has no register class", function.describe(Reg::Virtual(vreg)))))
}
