//! Builds constants and addresses of any width in registers.

use hashbrown::HashMap;

use crate::edit::{Draft, Editor, Transaction};
use crate::legality::{Encoded, canonical, encode_constant};
use crate::mir::{Function, Global, Inst, Operand, Place, Reg, RegFlags, RegOperand, VReg, implicit_operands};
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
        let source = Operand::Reg(RegOperand::new(source.reg, source.sub, source.flags & RegFlags::UNDEF));
        self.add(editor, class, |_, result| Some(Draft::copy(result, source)))
    }

    pub fn constant(&mut self, editor: &mut Editor, constant: Operand, shape: Shape, bank: Bank) -> Option<VReg> {
        let constant = constant.as_imm().map_or(constant, |value| Operand::Imm(canonical(value as u64, shape.period)));
        if let Some(&vreg) = self.built.get(&(constant, shape, bank)) {
            return Some(vreg);
        }
        let vreg = self.new_constant(editor, constant, shape, bank)?;
        self.built.insert((constant, shape, bank), vreg);
        Some(vreg)
    }

    fn new_constant(&mut self, editor: &mut Editor, constant: Operand, shape: Shape, bank: Bank) -> Option<VReg> {
        let class = editor.target().plain_class(bank, shape.bits)?;
        let single_move = |edit: &mut Transaction, result: Operand| {
            Draft::constant_move(edit.function(), *result.as_reg()?, constant).map(|legal| Draft::clone(&legal))
        };
        if takes_one_move(editor.function(), constant, shape, bank)
            && let Some(vreg) = self.add(editor, class, single_move)
        {
            return Some(vreg);
        }
        if shape.bits > WORD {
            let inputs = self.tuple_inputs(editor, constant, shape, bank)?;
            let tuple = |result| Draft::with_operands(Opcode::REG_SEQUENCE, &[&[result], &inputs[..]].concat());
            return self.add(editor, class, |_, result| Some(tuple(result)));
        }
        if bank != Bank::Accumulator {
            return None;
        }
        let relay = Operand::read(self.constant(editor, constant, shape, Bank::Vector)?, SubReg::WHOLE);
        self.add(editor, class, |_, result| Some(Draft::copy(result, relay)))
    }

    /// Gives all lanes, active or not, the word that a move or a copy of a scalar has put into `value`. LLVM runs what
    /// feeds the inactive lanes of this opcode with the whole wave on.
    pub fn whole_wave_move(&self, editor: &mut Editor, value: VReg) -> Option<VReg> {
        let target = editor.target().clone();
        let desc = target.desc(target.find_opcode(&target.limits().whole_wave_move)?);
        // Before LLVM 20 it overwrites SCC.
        if !desc.writes().is_empty() && !editor.flags().before(editor.function(), self.neighbour).is_empty() {
            return None;
        }
        self.add(editor, editor.function().class(value)?, |edit, result| {
            let mut draft = Draft::with_operands(desc.opcode, &[result]);
            for slot in &desc.slots()[1..] {
                draft.operands.push(match slot.class {
                    None => Operand::Imm(0),
                    // The mask of the active lanes, which that pass fills in.
                    Some(class) if slot.banks == Banks::SCALAR => Operand::Reg(RegOperand::new(
                        Reg::Virtual(edit.new_vreg(class)),
                        SubReg::WHOLE,
                        RegFlags::UNDEF,
                    )),
                    Some(_) => Operand::read(value, SubReg::WHOLE),
                });
            }
            draft.operands.extend(implicit_operands(&target, desc.opcode));
            draft.mark_other_results_dead();
            Some(draft)
        })
    }

    /// A register for each word, each followed by its place in the tuple.
    fn tuple_inputs(
        &mut self,
        editor: &mut Editor,
        constant: Operand,
        shape: Shape,
        bank: Bank,
    ) -> Option<Vec<Operand>> {
        let mut inputs = Vec::new();
        for offset in (0..shape.bits).step_by(WORD.into()) {
            let sub = SubReg::new(offset, WORD)?;
            editor.target().registers().subregister_name(sub)?;
            let word = word(editor, constant, shape.period, offset % shape.period)?;
            let part = self.constant(editor, word, Shape::plain(WORD), bank)?;
            inputs.extend([Operand::read(part, SubReg::WHOLE), Operand::SubRegIndex(sub)]);
        }
        Some(inputs)
    }

    /// Adds the instruction that `draft` makes for a new result of the class, and gives that result.
    fn add(
        &self,
        editor: &mut Editor,
        class: ClassId,
        draft: impl FnOnce(&mut Transaction, Operand) -> Option<Draft>,
    ) -> Option<VReg> {
        let mut edit = editor.transaction();
        let result = edit.new_vreg(class);
        let new = draft(&mut edit, Operand::def(result))?.judge(edit.function()).ok()?;
        edit.insert_inst(self.place, new, self.neighbour);
        edit.commit_follow_up();
        Some(result)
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
fn word(editor: &mut Editor, constant: Operand, bits: u16, offset: u16) -> Option<Operand> {
    let function = editor.function();
    Some(match constant {
        Operand::Imm(value) if bits < WORD => Operand::Imm(i64::from(value as u16) * 0x1_0001),
        Operand::Imm(value) => Operand::Imm(value >> offset.min(63)),
        Operand::Global(id) if bits > WORD && offset < 2 * WORD && function.global(id).flags.is_empty() => {
            // The relocation of each half takes the offset, so no add is needed.
            let flags = function.target().limits().address_halves.get(usize::from(offset / WORD))?.clone();
            let half = Global { flags, ..function.global(id).clone() };
            Operand::Global(editor.transaction().intern_global(half))
        }
        symbol if offset == 0 => symbol,
        _ => Operand::Imm(0),
    })
}
