//! Builds constants and addresses of any width in registers.

use hashbrown::HashMap;

use crate::edit::{Draft, Editor};
use crate::legality::{Encoded, canonical, encode_constant};
use crate::mir::{
    Function, Global, Inst, Operand, Operands, Place, Reg, RegFlags, RegOperand, VReg, implicit_operands,
};
use crate::target::WORD;
use crate::target::{Bank, Banks, ClassId, Element, Limits, Opcode, SubReg};

/// How a constant fills a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    bits: u16,
    /// The constant is sign-extended to this width, and repeats from there.
    period: u16,
}

impl Shape {
    pub fn plain(bits: u16) -> Self {
        Self { bits, period: bits }
    }

    /// In a tuple of several elements, such as a matrix accumulator, a constant stands for each.
    pub fn new(limits: &Limits, bits: u16, element: Option<Element>, constant: &Operand) -> Self {
        let period = match (element, constant.as_imm()) {
            (Some(pair @ (Element::V2f32 | Element::V2i32)), Some(value))
                if limits.packed_32_replicates && encode_constant(limits, pair, value) != Encoded::Overflow =>
            {
                WORD
            }
            (Some(element), _) if bits > WORD => element.bits().min(bits),
            _ => bits,
        };
        Self { bits, period }
    }
}

/// Puts instructions at one place, each after the one before it, and builds no constant twice.
pub(super) struct Builder {
    place: Place,
    neighbour: Inst,
    built: HashMap<(Operand, Shape, Bank), VReg>,
}

impl Builder {
    /// `place` is before an instruction or at the end of a block.
    pub fn new(place: Place, neighbour: Inst) -> Self {
        Self { place, neighbour, built: HashMap::new() }
    }

    pub fn copy(&self, editor: &mut Editor, source: RegOperand, class: ClassId) -> Option<VReg> {
        let result = editor.new_vreg(class);
        let source = RegOperand::new(source.reg, source.sub, source.flags & RegFlags::UNDEF);
        self.add(editor, &Draft::copy(Operand::def(result), Operand::Reg(source)))?;
        Some(result)
    }

    pub fn constant(&mut self, editor: &mut Editor, constant: Operand, shape: Shape, bank: Bank) -> Option<VReg> {
        let constant = constant.as_imm().map_or(constant, |value| Operand::Imm(canonical(value as u64, shape.period)));
        if let Some(&vreg) = self.built.get(&(constant, shape, bank)) {
            return Some(vreg);
        }
        let result = editor.new_vreg(editor.function.target().plain_class(bank, shape.bits)?);
        let single = || Draft::constant_move(editor.function, *Operand::def(result).as_reg()?, constant);
        let draft = match takes_one_move(editor.function, constant, shape, bank).then(single).flatten() {
            Some((draft, _)) => draft,
            None if shape.bits > WORD => self.tuple(editor, result, constant, shape, bank)?,
            None if bank == Bank::Accumulator => {
                let relay = self.constant(editor, constant, shape, Bank::Vector)?;
                Draft::copy(Operand::def(result), Operand::read(relay, SubReg::WHOLE))
            }
            None => return None,
        };
        self.add(editor, &draft)?;
        self.built.insert((constant, shape, bank), result);
        Some(result)
    }

    /// Gives all lanes, active or not, the word that a move or a copy of a scalar has put into `value`. LLVM runs what
    /// feeds the inactive lanes of this opcode with the whole wave on.
    pub fn whole_wave_move(&self, editor: &mut Editor, value: VReg) -> Option<VReg> {
        let target = editor.function.target().clone();
        let desc = target.desc(target.find_opcode(&target.limits().whole_wave_move)?);
        let result = editor.new_vreg(editor.function.class(value)?);
        let mut operands = Operands::from_slice(&[Operand::def(result)]);
        for slot in &desc.slots()[1..] {
            operands.push(match slot.class {
                None => Operand::Imm(0),
                // The mask of the active lanes, which that pass fills in.
                Some(class) if slot.banks == Banks::SCALAR => {
                    let mask = Reg::Virtual(editor.new_vreg(class));
                    Operand::Reg(RegOperand::new(mask, SubReg::WHOLE, RegFlags::UNDEF))
                }
                Some(_) => Operand::read(value, SubReg::WHOLE),
            });
        }
        operands.extend(implicit_operands(&target, desc.opcode));
        let mut draft = Draft { opcode: desc.opcode, operands };
        draft.kill_other_results();
        // Before LLVM 20 it overwrites SCC.
        if !desc.writes().is_empty() && !editor.flags.before(editor.function, self.neighbour).is_empty() {
            return None;
        }
        self.add(editor, &draft)?;
        Some(result)
    }

    fn tuple(&mut self, editor: &mut Editor, result: VReg, of: Operand, shape: Shape, bank: Bank) -> Option<Draft> {
        let mut operands = Operands::from_slice(&[Operand::def(result)]);
        for offset in (0..shape.bits).step_by(WORD.into()) {
            let sub = SubReg::new(offset, WORD)?;
            editor.function.target().registers().subregister_name(sub)?;
            let word = word(editor.function, of, shape.period, offset % shape.period)?;
            let part = self.constant(editor, word, Shape::plain(WORD), bank)?;
            operands.extend([Operand::read(part, SubReg::WHOLE), Operand::SubRegIndex(sub)]);
        }
        Some(Draft { opcode: Opcode::REG_SEQUENCE, operands })
    }

    fn add(&self, editor: &mut Editor, draft: &Draft) -> Option<Inst> {
        let encoding = draft.encoding(editor.function)?;
        Some(editor.insert(self.place, draft, &encoding, self.neighbour))
    }
}

/// Whether one move is worth a try. A pseudo-instruction that takes any 64 bits is two, whose halves nothing shares.
fn takes_one_move(function: &Function, constant: Operand, shape: Shape, bank: Bank) -> bool {
    let limits = function.target().limits();
    match constant {
        _ if shape.bits <= WORD => true,
        _ if shape != Shape::plain(2 * WORD) => false,
        Operand::Imm(value) => match encode_constant(limits, Element::I64, value) {
            Encoded::Inline => true,
            encoded => bank == Bank::Scalar && matches!(encoded, Encoded::Literal(_)),
        },
        Operand::FrameIndex(_) => false,
        Operand::Global(id) => !function.global(id).flags.is_empty() || limits.address_halves.is_empty(),
        _ => true,
    }
}

/// The 32 bits at `offset` of a constant that is `bits` wide.
fn word(function: &mut Function, constant: Operand, bits: u16, offset: u16) -> Option<Operand> {
    Some(match constant {
        Operand::Imm(value) if bits < WORD => Operand::Imm(i64::from(value as u16) * 0x1_0001),
        Operand::Imm(value) => Operand::Imm(value >> offset.min(63)),
        Operand::Global(id) if bits > WORD && offset < 2 * WORD && function.global(id).flags.is_empty() => {
            // The relocation of each half takes the offset, so no add is needed.
            let flags = function.target().limits().address_halves.get(usize::from(offset / WORD))?.clone();
            Operand::Global(function.intern_global(Global { flags, ..function.global(id).clone() }))
        }
        symbol if offset == 0 => symbol,
        _ => Operand::Imm(0),
    })
}
