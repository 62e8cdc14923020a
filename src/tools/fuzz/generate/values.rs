//! Sources: inputs, constants and earlier results, by way of copies, tuples and subregisters.

use smallvec::smallvec;

use super::numbers::low_bits;
use super::{Facts, Generator, OpcodeSets, implicit, read_physical, with_flags};
use crate::legality::canonical;
use crate::mir::{FrameIndex, FrameObject, Global, Operand, Operands, Place, RegFlags, VReg};
use crate::target::{Bank, Banks, ClassId, Element, Opcode, Role, SubReg};
use crate::tools::fuzz::liveness::unused_input;

impl Generator<'_> {
    pub(super) fn bits(&self, value: Operand) -> u16 {
        value.as_reg().map_or(32, |reg| self.function.bits(reg))
    }

    pub(super) fn bank(&self, value: Operand) -> Bank {
        match value.as_reg().map(|reg| self.function.banks(reg.reg)) {
            None | Some(Banks::SCALAR) => Bank::Scalar,
            Some(Banks::VECTOR) => Bank::Vector,
            Some(_) => Bank::Accumulator,
        }
    }

    pub(super) fn any_bank(&mut self) -> Bank {
        if self.percent(45) { Bank::Scalar } else { self.lane_bank() }
    }

    pub(super) fn lane_bank(&mut self) -> Bank {
        if self.sets.has_accumulators && self.percent(20) { Bank::Accumulator } else { Bank::Vector }
    }

    pub(super) fn register_of(&mut self, class: ClassId) -> VReg {
        self.facts.push(Facts::default());
        self.function.new_vreg(class)
    }

    /// Only vector registers are 16 bits wide.
    pub(super) fn register(&mut self, bank: Bank, bits: u16) -> VReg {
        let class = OpcodeSets::class(self.target, if bits == 16 { Bank::Vector } else { bank }, bits);
        self.register_of(class.expect("each bank has classes of these widths"))
    }

    /// For the result of a generic opcode, which may have any class.
    pub(super) fn unusual_register(&mut self, bank: Bank, bits: u16) -> VReg {
        let name = match (bank, bits) {
            _ if bits == 16 || self.percent(85) => String::new(),
            (Bank::Scalar, 32) => self.pick(["sgpr_32", "sreg_32_xm0", "sreg_32_xm0_xexec"]).to_owned(),
            (Bank::Scalar, 64) => self.pick(["sgpr_64", "sreg_64_xexec"]).to_owned(),
            (Bank::Scalar, _) => String::new(),
            (Bank::Vector, _) => format!("vreg_{bits}"),
            (Bank::Accumulator, 64..) if self.target.limits().aligned_tuples => format!("av_{bits}_align2"),
            (Bank::Accumulator, _) => format!("av_{bits}"),
        };
        // LLVM refuses unaligned classes where tuples have to be aligned.
        let is_refused = bank == Bank::Vector && self.target.limits().aligned_tuples;
        match self.target.registers().find_class(&name).filter(|_| !is_refused) {
            Some(class) => self.register_of(class),
            None => self.register(bank, bits),
        }
    }

    pub(super) fn define(&mut self, opcode: Opcode, result: VReg, sources: &[Operand]) -> Operand {
        let operands: Operands = [Operand::def(result)].iter().chain(sources).copied().collect();
        self.push(opcode, &operands);
        Operand::read(result, SubReg::WHOLE)
    }

    /// A value that the function is called with.
    pub(super) fn input(&mut self, bank: Bank, bits: u16) -> Operand {
        let Some(physical) = unused_input(&self.function, bank, bits) else {
            let piece = if bits == 32 { self.constant(bank, 32, 1) } else { self.input(bank, 32) };
            return if bits > 32 {
                self.tuple(bank, &vec![piece; usize::from(bits / 32)])
            } else {
                self.fit(piece, bits)
            };
        };
        let vreg = self.register(bank, bits);
        self.function.block_mut(self.entry).live_ins.push((physical, Default::default()));
        self.function.insert(Place::Start(self.entry), Opcode::COPY, &[Operand::def(vreg), read_physical(physical)]);
        self.facts[vreg].defined = true;
        self.inputs.push(vreg);
        Operand::read(vreg, SubReg::WHOLE)
    }

    /// An earlier result or an input, or a part of one, that can be copied to the bank.
    fn existing(&mut self, bank: Bank, bits: u16) -> Option<Operand> {
        let count = self.inputs.len() + self.scope.len();
        for _ in 0..count.min(4) {
            // The larger of two numbers favours recent results.
            let index = self.rng.usize(..count).max(self.rng.usize(..count));
            let vreg = *self.inputs.iter().chain(&self.scope).nth(index)?;
            let value = Operand::read(vreg, SubReg::WHOLE);
            let reaches = bank != Bank::Scalar || self.bank(value) == Bank::Scalar;
            if reaches && self.bits(value) >= bits && (self.facts[vreg].defined || !self.wants_defined) {
                return Some(self.fit(value, bits));
            }
        }
        None
    }

    /// A register whose value is most likely unknown.
    pub(super) fn variable(&mut self, bank: Bank, bits: u16) -> Operand {
        let found = if self.percent(75) { self.existing(bank, bits) } else { None };
        let source_bank = if self.percent(25) { Bank::Scalar } else { bank };
        let value = found.unwrap_or_else(|| self.input(source_bank, bits));
        self.through_copies(value, bank)
    }

    /// A register with any kind of contents.
    pub(super) fn value(&mut self, bank: Bank, bits: u16, element: Element) -> Operand {
        match self.rng.u8(..100) {
            0..36 => self.any_constant(bank, bits, element),
            36..39 if bits == 32 => {
                let address = if self.rng.bool() { self.frame_index() } else { self.global(32) };
                let moved = self.materialize(address, bank, 32);
                self.through_copies(moved, bank)
            }
            39..41 if !self.wants_defined => self.undefined(bank, bits),
            41..50 if bits == 64 || bits == 128 => {
                let pieces = [(); 2].map(|()| {
                    let source_bank = if self.percent(25) { Bank::Scalar } else { bank };
                    self.value(source_bank, bits / 2, element)
                });
                self.tuple(bank, &pieces)
            }
            _ => self.variable(bank, bits),
        }
    }

    pub(super) fn undefined(&mut self, bank: Bank, bits: u16) -> Operand {
        let vreg = self.register(bank, bits);
        if self.rng.bool() {
            return with_flags(Operand::read(vreg, SubReg::WHOLE), RegFlags::UNDEF);
        }
        self.define(Opcode::IMPLICIT_DEF, vreg, &[])
    }

    pub(super) fn frame_index(&mut self) -> Operand {
        let id = self.rng.u32(..3);
        while self.function.frame.objects.len() <= id as usize {
            let size = self.pick([4, 4, 32, 64, 4096, 16384]);
            let alignment = self.pick([4, 4, 16, 16, 512]);
            self.function.frame.add(false, FrameObject::local(size, alignment));
        }
        Operand::FrameIndex(FrameIndex { id, fixed: false })
    }

    pub(super) fn global(&mut self, bits: u16) -> Operand {
        let name = self.pick(["@first", "@second"]).to_owned();
        let flags = if bits == 32 { self.pick(["amdgpu-abs32-lo", "amdgpu-abs32-hi"]) } else { "" }.to_owned();
        let offset = self.pick([0, 0, 4, -8, 4096]);
        Operand::Global(self.function.intern_global(Global { name, flags, offset }))
    }

    pub(super) fn any_constant(&mut self, bank: Bank, bits: u16, element: Element) -> Operand {
        if bits <= 64 {
            let number = self.number(element, bits);
            return self.constant(bank, bits, number);
        }
        // A splat, now and then with one piece that differs.
        let width = if element.bits() == 64 && bits.is_multiple_of(64) { 64 } else { 32 };
        let source_bank = if self.rng.bool() { bank } else { self.bank_that_reaches(bank) };
        let mut pieces = vec![self.any_constant(source_bank, width, element); usize::from(bits / width)];
        if self.percent(25) {
            let position = self.rng.usize(..pieces.len());
            pieces[position] = self.any_constant(source_bank, width, element);
        }
        let tuple = self.tuple(source_bank, &pieces);
        self.through_copies(tuple, bank)
    }

    fn bank_that_reaches(&mut self, bank: Bank) -> Bank {
        if bank == Bank::Scalar { bank } else { self.any_bank() }
    }

    /// A register of up to 64 bits that holds the number.
    pub(super) fn constant(&mut self, bank: Bank, bits: u16, number: u64) -> Operand {
        let source_bank = if self.percent(60) { bank } else { self.bank_that_reaches(bank) };
        let indirect = match self.rng.u8(..100) {
            0..10 if bits < 64 => self.nested(|this| this.half_of_constant(source_bank, bits, number)),
            0..40 if bits == 64 => self.nested(|this| Some(this.joined_constant(source_bank, bits, number))),
            10..14 if bits == 32 && source_bank == Bank::Vector && self.sets.has_true16 => {
                self.nested(|this| Some(this.joined_constant(source_bank, bits, number)))
            }
            14..20 if bits == 32 && source_bank == Bank::Scalar => Some(self.computed_constant(number as u32)),
            _ => None,
        };
        let value = indirect.unwrap_or_else(|| {
            let immediate = Operand::Imm(self.spell(number, bits));
            self.materialize(immediate, source_bank, bits)
        });
        let value = self.share(value);
        self.through_copies(value, bank)
    }

    fn half_of_constant(&mut self, bank: Bank, bits: u16, number: u64) -> Option<Operand> {
        let other = self.number(Element::I32, bits);
        let offset = self.pick([0, bits]);
        let bank = if bits == 16 { Bank::Vector } else { bank };
        let whole = self.constant(bank, 2 * bits, low_bits(number, bits) << offset | other << (bits - offset));
        self.part(whole, offset, bits)
    }

    fn joined_constant(&mut self, bank: Bank, bits: u16, number: u64) -> Operand {
        let half = bits / 2;
        let source_bank = if self.percent(30) { Bank::Scalar } else { bank };
        let [low, high] = [number, number >> half].map(|number| low_bits(number, half));
        let first = self.constant(source_bank, half, low);
        let second = if low == high { first } else { self.constant(source_bank, half, high) };
        self.tuple(bank, &[first, second])
    }

    fn computed_constant(&mut self, number: u32) -> Operand {
        let (name, source) = match i16::try_from(number as i32) {
            Ok(short) if self.rng.bool() => ("S_MOVK_I32", short.into()),
            _ => ("S_BREV_B32", canonical(number.reverse_bits().into(), 32)),
        };
        let result = self.register(Bank::Scalar, 32);
        self.define(self.opcode(name), result, &[Operand::Imm(source)])
    }

    /// Puts a number or an address in a register.
    pub(super) fn materialize(&mut self, constant: Operand, bank: Bank, bits: u16) -> Operand {
        self.try_move(constant, bank, bits).unwrap_or_else(|| {
            let value = self.try_move(constant, Bank::Scalar, bits.max(32)).expect("scalar moves take any constant");
            let value = self.fit(value, bits);
            self.copy(value, bank)
        })
    }

    /// Uses any move that can take the source to the bank.
    fn try_move(&mut self, source: Operand, bank: Bank, bits: u16) -> Option<Operand> {
        let moves = &self.sets.moves;
        let result = self.register(bank, bits);
        let start = self.rng.usize(..moves.len());
        for &opcode in moves[start..].iter().chain(&moves[..start]) {
            let desc = self.target.desc(opcode);
            let class = self.target.class(desc.class(0)?);
            let position = desc.position(Role::Src0)?;
            let is_pseudo = self.target.opcode_name(opcode).ends_with("IMM_PSEUDO");
            if class.bits != bits || !class.banks.contains(bank.into()) || (is_pseudo && source.as_imm().is_none()) {
                continue;
            }
            let mut operands: Operands = smallvec![Operand::Imm(0); desc.slots().len()];
            (operands[0], operands[position]) = (Operand::def(result), source);
            if self.admit(opcode, &operands).is_ok() {
                return Some(self.define(opcode, result, &operands[1..]));
            }
        }
        None
    }

    pub(super) fn copy(&mut self, value: Operand, bank: Bank) -> Operand {
        let result = self.unusual_register(bank, self.bits(value));
        let mut sources: Operands = smallvec![value];
        if bank != Bank::Scalar && self.percent(25) {
            sources.push(implicit(read_physical(self.target.registers().find("exec").unwrap_or(self.sets.exec))));
        }
        self.define(Opcode::COPY, result, &sources)
    }

    /// The pieces are equally wide, and the lowest comes first.
    pub(super) fn tuple(&mut self, bank: Bank, pieces: &[Operand]) -> Operand {
        let width = self.bits(pieces[0]);
        let bank = if width == 16 { Bank::Vector } else { bank };
        let result = self.unusual_register(bank, width * pieces.len() as u16);
        let index = |number: u16| Operand::SubRegIndex(SubReg::new(number * width, width).expect("it is in range"));
        let mut pairs: Vec<[Operand; 2]> = pieces.iter().zip(0..).map(|(&piece, at)| [piece, index(at)]).collect();
        if self.percent(15) {
            self.rng.shuffle(&mut pairs);
        }
        for pair in pairs.iter_mut() {
            self.make_transfer_illegal(&mut pair[0]);
        }
        self.define(Opcode::REG_SEQUENCE, result, pairs.as_flattened())
    }

    /// `None` where the register has no such subregister.
    pub(super) fn part(&mut self, value: Operand, offset: u16, bits: u16) -> Option<Operand> {
        let mut reg = *value.as_reg()?;
        reg.sub = SubReg::new(reg.sub.offset() + offset, bits)?;
        self.target.registers().subregister_name(reg.sub)?;
        let class = self.function.class(reg.vreg()?)?;
        (self.target.constrain(class, reg.sub, None) == Some(class)).then_some(Operand::Reg(reg))
    }

    /// Some part of a wider register, or a tuple of a narrower one.
    pub(super) fn fit(&mut self, value: Operand, bits: u16) -> Operand {
        let own = self.bits(value);
        let bank = self.bank(value);
        if own == bits {
            return value;
        }
        if own < bits {
            let piece = if own == 16 { self.tuple(bank, &[value, value]) } else { self.fit(value, 32) };
            return if bits == 32 { piece } else { self.tuple(bank, &vec![piece; usize::from(bits / 32)]) };
        }
        if bits == 16 && (bank != Bank::Vector || value.vreg().is_none()) {
            let word = self.fit(value, 32);
            let vector = self.copy(word, Bank::Vector);
            return self.fit(vector, bits);
        }
        let step = if bank == Bank::Scalar || self.percent(80) { bits } else { bits.min(32) };
        let offset = step * self.rng.u16(..=(own - bits) / step);
        self.part(value, offset, bits).or_else(|| self.part(value, 0, bits)).unwrap_or_else(|| {
            let whole = self.copy(value, bank);
            self.part(whole, 0, bits).unwrap_or_else(|| self.input(bank, bits))
        })
    }

    /// The same value in the bank, after any number of copies. A lane's value stays out of scalar registers.
    pub(super) fn through_copies(&mut self, mut value: Operand, bank: Bank) -> Operand {
        while self.percent(22) {
            let through =
                if self.bank(value) == Bank::Scalar { self.bank_that_reaches(bank) } else { self.lane_bank() };
            value = self.pass_through(value, through);
            self.share(value);
        }
        if self.bank(value) == bank || self.bits(value) == 16 { value } else { self.transfer(value, bank) }
    }

    fn pass_through(&mut self, value: Operand, bank: Bank) -> Operand {
        let bits = self.bits(value);
        let tupled = match self.rng.u8(..10) {
            0..3 if bits == 32 || bits == 64 => self.nested(|this| this.through_tuple(value, bank)),
            3..6 if bits == 64 || bits == 128 => {
                let halves = [0, bits / 2].map(|offset| self.part(value, offset, bits / 2));
                halves[0].zip(halves[1]).map(|(low, high)| self.tuple(bank, &[low, high]))
            }
            _ => None,
        };
        tupled.unwrap_or_else(|| self.transfer(value, bank))
    }

    /// A copy or a move.
    pub(super) fn transfer(&mut self, value: Operand, bank: Bank) -> Operand {
        let moved = if self.percent(30) { self.try_move(value, bank, self.bits(value)) } else { None };
        moved.unwrap_or_else(|| self.copy(value, bank))
    }

    /// Makes the value one half of a tuple, and reads that half.
    fn through_tuple(&mut self, value: Operand, bank: Bank) -> Option<Operand> {
        let bits = self.bits(value);
        let offset = self.pick([0, bits]);
        let mut tuple = if self.percent(60) {
            let other = self.value(bank, bits, Element::I32);
            self.tuple(bank, &if offset == 0 { [value, other] } else { [other, value] })
        } else {
            let base = self.value(bank, 2 * bits, Element::I32);
            let result = self.register(bank, 2 * bits);
            self.define(Opcode::INSERT_SUBREG, result, &[base, value, Operand::SubRegIndex(SubReg::new(offset, bits)?)])
        };
        if self.percent(30) {
            tuple = self.copy(tuple, bank);
        }
        self.share(tuple);
        self.part(tuple, offset, bits)
    }
}
