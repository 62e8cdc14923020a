//! What a target says about one opcode, gathered in one place when it is first asked for.

use std::sync::OnceLock;

use once_cell::race::OnceBox;

use super::family::{Conversion, Family};
use super::positions::Positions;
use super::tables::{FieldType, OperandFlags};
use super::{
    Banks, ClassId, Cost, Element, Meaning, Opcode, OpcodeFlags, PhysReg, Primitive, Relation, Role, Takes, Target,
    WORD,
};
use crate::expr::{Op, OpSet};

pub(crate) type Desc<'t> = &'t Description;

/// One explicit operand of an opcode.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub position: u8,
    /// Slots with one number have one name; 0 for none.
    pub name: u16,
    pub class: Option<ClassId>,
    /// The banks of its class.
    pub banks: Banks,
    pub takes: Takes,
    pub element: Option<Element>,
    /// The result that shares this source's register.
    pub tied: Option<u8>,
    pub early_clobber: bool,
    /// Which of `Role::SOURCES` it is.
    pub source: Option<u8>,
    /// The position of its modifiers.
    pub modifiers: Option<u8>,
    /// For source modifiers, clamp and omod, the bits that the encoding has.
    pub field_bits: u8,
}

/// A register that an opcode reads or writes in passing, as wide as the wave has it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Implied {
    pub reg: PhysReg,
    pub is_def: bool,
    /// As the table lists it.
    pub listed: PhysReg,
    pub name: Box<str>,
}

pub(crate) struct Description {
    pub flags: OpcodeFlags,
    /// How many operands it has, explicit and implicit.
    pub operand_count: usize,
    /// An instruction with this many operands has no implicit ones but those of the table.
    regular_count: usize,
    value_positions: Positions,
    fields: Positions,
    pub opcode: Opcode,
    /// How long it keeps its unit busy, where a full-rate opcode takes 1.
    pub issue_cost: u8,
    pub primitive: Option<Primitive>,
    related: Box<[(Relation, Opcode)]>,
    /// One past the last slot that is no field.
    values_end: u8,
    def_count: u8,
    pub is_move: bool,
    pub is_lane_read: bool,
    /// It has a formula for its whole result, and is no move and no jump.
    pub has_formula: bool,
    pub has_tie: bool,
    /// An implicit result is part of exec or of the float mode, or an implicit read is part of a flag.
    pub writes_state_or_reads_flag: bool,
    /// An implicit operand is part of the condition or the carry register.
    pub implies_flag: bool,
    /// An implicit read is part of the carry or the index register.
    pub implies_source: bool,
    /// The workarounds of this CPU that list it, by their positions in the tables.
    pub workarounds: Box<[u16]>,
    pub operand_flags: Box<[OperandFlags]>,
    /// The outermost operation of its formula.
    pub op: Option<Op>,
    slots: Box<[Slot]>,
    values: Box<[Slot]>,
    writes: Box<[PhysReg]>,
    implied: Box<[Implied]>,
    roles: [Option<u8>; Role::NAMES.len()],
    reads: Box<[PhysReg]>,
    meaning: Option<Meaning>,
    slot_names: Box<[Box<str>]>,
    field_types: Box<[FieldType]>,
    /// These need the descriptions of other opcodes, and so come later.
    pub(super) families: [OnceLock<Family>; 2],
    pub(super) cost: OnceLock<Cost>,
    pub(super) absorbed_ops: OnceLock<OpSet>,
    pub(super) has_cheaper: OnceLock<bool>,
    pub(super) most_general: OnceLock<Option<Conversion>>,
    /// Where the fold notes which of its rewrites apply to the opcode.
    pub rewrites: OnceLock<u64>,
}

impl Description {
    #[cold]
    fn new(target: &Target, opcode: Opcode) -> Box<Self> {
        let tables = target.tables();
        let roles = target.roles();
        let record = &tables.record(opcode);
        let signature = tables.signatures.item(record.signature.into());
        let implicit = tables.implicits.item(record.implicit.into());
        let flags = target.flags_of(record);
        let slots = signature.slots.iter().zip(0..).map(|(listed, position)| {
            let class = tables.slot_class(listed, target.limits().mode);
            let source = Role::SOURCES.iter().position(|&role| signature.roles[role as usize] == Some(position));
            Slot {
                position,
                name: listed.name,
                class,
                banks: class.map_or(Banks::empty(), |class| target.class(class).banks),
                // A result is a register, whatever else the table leaves unsaid.
                takes: if position < signature.defs && listed.takes == Takes::Field {
                    Takes::Anything
                } else {
                    listed.takes
                },
                element: match listed.takes {
                    Takes::LaneMask => Some(Element::integer(target.limits().wave_size.into())),
                    _ => listed.element,
                },
                tied: listed.tied,
                early_clobber: listed.early_clobber,
                source: source.map(|source| source as u8),
                modifiers: source.and_then(|source| signature.roles[Role::MODIFIERS[source] as usize]),
                field_bits: target.field_bits_of(record, position),
            }
        });
        let slots: Box<[Slot]> = slots.collect();
        let values: Box<[Slot]> = slots.iter().filter(|slot| slot.takes != Takes::Field).copied().collect();
        let listed = implicit.writes.iter().map(|reg| (reg, true)).chain(implicit.reads.iter().map(|reg| (reg, false)));
        let implied = listed.map(|(&listed, is_def)| {
            let reg = target.for_wave(listed);
            let mut name = String::new();
            target.registers().write_name(target.as_listed(reg), &mut name);
            Implied { reg, is_def, listed, name: name.into() }
        });
        let implied: Box<[Implied]> = implied.collect();
        let is_part = |implied: &Implied, role: Option<PhysReg>| role.is_some_and(|role| role.overlaps(implied.reg));
        let is_flag = |implied: &Implied| is_part(implied, roles.condition) || is_part(implied, roles.carry);
        let has_repeats = (0..implied.len()).any(|index| implied[..index].contains(&implied[index]));
        let operand_count = slots.len() + implied.len();
        let meaning = record.meaning.map(|number| &tables.meanings[usize::from(number)]);
        let is_move = meaning.is_some_and(Meaning::is_move);
        let pairs = tables.pairs.iter().filter(|(_, pair)| pair[0] == opcode);
        let all = Positions::below(slots.len());
        Box::new(Self {
            opcode,
            flags,
            issue_cost: target.issue_cost_of(record),
            operand_count,
            is_move,
            has_formula: meaning.is_some_and(|meaning| meaning.is_whole() && !meaning.is_jump()) && !is_move,
            has_tie: slots.iter().any(|slot| slot.tied.is_some()),
            writes_state_or_reads_flag: implied.iter().any(|it| {
                if it.is_def { is_part(it, roles.exec) || is_part(it, roles.float_mode) } else { is_flag(it) }
            }),
            implies_flag: implied.iter().any(is_flag),
            implies_source: implied
                .iter()
                .any(|it| !it.is_def && (is_part(it, roles.carry) || is_part(it, roles.index))),
            is_lane_read: meaning.is_some_and(|meaning| meaning.lane_read),
            workarounds: target
                .workarounds()
                .filter(|(_, it)| it.starts_at(opcode))
                .map(|(number, _)| number)
                .collect(),
            operand_flags: target.operand_flags_of(opcode),
            op: meaning.and_then(Meaning::op),
            primitive: meaning.and_then(|meaning| meaning.primitive),
            related: pairs.map(|&(relation, pair)| (relation, pair[1])).collect(),
            regular_count: if has_repeats || flags.contains(OpcodeFlags::CALL) { usize::MAX } else { operand_count },
            values_end: values.last().map_or(0, |slot| slot.position + 1),
            def_count: signature.defs,
            roles: signature.roles,
            value_positions: all.such_that(|position| slots[position].takes != Takes::Field),
            fields: all.such_that(|position| slots[position].takes == Takes::Field),
            slot_names: slots.iter().map(|slot| tables.slot_names.name(slot.name).into()).collect(),
            field_types: slots.iter().map(|slot| target.field_type_of(record, slot.position)).collect(),
            slots,
            values,
            implied,
            reads: implicit.reads[..].into(),
            writes: implicit.writes[..].into(),
            meaning: meaning.cloned(),
            families: Default::default(),
            cost: OnceLock::new(),
            absorbed_ops: OnceLock::new(),
            has_cheaper: OnceLock::new(),
            most_general: OnceLock::new(),
            rewrites: OnceLock::new(),
        })
    }

    /// Whether the opcode has any of the flags.
    pub fn is(&self, flags: OpcodeFlags) -> bool {
        self.flags.intersects(flags)
    }

    /// The explicit operands, results first.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The slots that are no fields.
    pub fn values(&self) -> &[Slot] {
        &self.values
    }

    /// The positions of the slots that are neither fields nor results.
    pub fn source_positions(&self) -> Positions {
        self.value_positions.starting_at(self.def_count())
    }

    pub fn fields(&self) -> Positions {
        self.fields
    }

    /// The value of the field at `position`, for which MIR has `written`. The two differ where llc prints an unsigned
    /// field with a sign, or the reverse, so whatever computes with a field reads it here.
    pub fn read_field(&self, position: usize, written: i64) -> i64 {
        self.field_types.get(position).map_or(written, |field_type| field_type.read(written))
    }

    /// Whether an instruction with so many operands has the table's implicit ones and no others.
    pub fn is_regular(&self, operand_count: usize) -> bool {
        operand_count == self.regular_count
    }

    /// Of so many operands, how many come before those that are only fields and the table's implicit ones.
    pub fn values_end(&self, operand_count: usize) -> usize {
        if self.is_regular(operand_count) { self.values_end.into() } else { operand_count }
    }

    pub fn def_count(&self) -> usize {
        self.def_count.into()
    }

    pub fn position(&self, role: Role) -> Option<usize> {
        self.roles[role as usize].map(usize::from)
    }

    pub fn position_of(&self, slot_name: &str) -> Option<usize> {
        self.slot_names.iter().position(|name| **name == *slot_name)
    }

    /// The position of the modifiers that belong to the operand at `position`.
    pub fn modifiers_of(&self, position: usize) -> Option<usize> {
        self.slots.get(position)?.modifiers.map(usize::from)
    }

    /// The operand's name in the table; empty if it has none.
    pub fn slot_name(&self, position: usize) -> &str {
        &self.slot_names[position]
    }

    pub fn class(&self, position: usize) -> Option<ClassId> {
        self.slots.get(position)?.class
    }

    /// Implicit reads as the table lists them; `Target::for_wave` gives the part that a wave uses.
    pub fn reads(&self) -> &[PhysReg] {
        &self.reads
    }

    pub fn writes(&self) -> &[PhysReg] {
        &self.writes
    }

    /// The implicit operands, in the order in which they are printed.
    pub fn implied(&self) -> &[Implied] {
        &self.implied
    }

    pub fn meaning(&self) -> Option<&Meaning> {
        self.meaning.as_ref()
    }

    /// The opcode that differs from it in this way, whether or not the CPU has that.
    pub fn twin(&self, relation: Relation) -> Option<Opcode> {
        self.related.iter().find(|entry| entry.0 == relation).map(|entry| entry.1)
    }

    /// `SCALAR`, `VECTOR` or neither.
    pub fn unit(&self) -> OpcodeFlags {
        self.flags & (OpcodeFlags::SCALAR | OpcodeFlags::VECTOR)
    }

    /// Whether it is a vector opcode whose meaning has 32 bits.
    pub fn is_on_vector_words(&self) -> bool {
        self.is(OpcodeFlags::VECTOR) && self.meaning().is_some_and(|meaning| meaning.bits == WORD)
    }

    /// Whether it is a move with no operands but its result and its source.
    pub fn is_bare_move(&self) -> bool {
        self.is_move && self.slots.len() == 2
    }

    /// Whether its meaning says when it is taken.
    pub fn is_branch(&self) -> bool {
        self.meaning().is_some_and(|meaning| meaning.taken.is_some())
    }

    /// Whether a pass may turn another opcode into this one.
    pub fn is_creatable(&self) -> bool {
        self.flags.is_creatable()
    }
}

/// The description of each opcode that has been asked for. An empty cell is a null pointer, so the pages of the many
/// opcodes that no function has are never touched.
pub(super) struct Descriptions(Box<[OnceBox<Description>]>);

impl Descriptions {
    pub fn new(opcode_count: usize) -> Self {
        Self(std::iter::repeat_with(OnceBox::new).take(opcode_count).collect())
    }
}

impl Target {
    #[inline]
    pub(crate) fn desc(&self, opcode: Opcode) -> Desc<'_> {
        match self.0.descriptions.0.get(usize::from(opcode.0)).and_then(OnceBox::get) {
            Some(description) => description,
            None => self.describe(opcode),
        }
    }

    /// This is a function of its own, so that `desc` is small enough to be inlined into its many callers.
    #[cold]
    fn describe(&self, opcode: Opcode) -> Desc<'_> {
        self.0.descriptions.0[usize::from(opcode.0)].get_or_init(|| Description::new(self, opcode))
    }

    pub(crate) fn flags(&self, opcode: Opcode) -> OpcodeFlags {
        self.desc(opcode).flags
    }
}
