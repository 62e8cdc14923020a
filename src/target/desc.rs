//! What a target says about one opcode.

use super::tables::{Record, Signature};
use super::{ClassId, Fusion, Meaning, Opcode, OpcodeFlags, PhysReg, Role, Slot, Target};

#[derive(Clone, Copy)]
pub(crate) struct Desc<'t> {
    pub flags: OpcodeFlags,
    target: &'t Target,
    record: &'t Record,
    signature: &'t Signature,
}

impl<'t> Desc<'t> {
    /// Whether the opcode has any of the flags.
    #[inline]
    pub fn is(&self, flags: OpcodeFlags) -> bool {
        self.flags.intersects(flags)
    }

    /// The explicit operands, results first.
    #[inline]
    pub fn slots(&self) -> &'t [Slot] {
        &self.signature.slots
    }

    #[inline]
    pub fn def_count(&self) -> usize {
        self.signature.defs.into()
    }

    #[inline]
    pub fn position(&self, role: Role) -> Option<usize> {
        self.signature.roles[role as usize].map(usize::from)
    }

    /// The position of the modifiers that belong to the operand at `position`.
    #[inline]
    pub fn modifiers_of(&self, position: usize) -> Option<usize> {
        let source = Role::SOURCES.iter().position(|&role| self.position(role) == Some(position))?;
        self.position(Role::MODIFIERS[source])
    }

    /// The operand's name in the table; empty if it has none.
    pub fn slot_name(&self, position: usize) -> &'t str {
        self.target.tables().slot_names.name(self.slots()[position].name)
    }

    #[inline]
    pub fn class(&self, position: usize) -> Option<ClassId> {
        self.target.tables().slot_class(self.slots().get(position)?, self.target.limits().mode)
    }

    /// Implicit reads as the table lists them; `Target::for_wave` gives the part that a wave uses.
    #[inline]
    pub fn reads(&self) -> &'t [PhysReg] {
        &self.target.tables().implicits[usize::from(self.record.implicit)].reads
    }

    #[inline]
    pub fn writes(&self) -> &'t [PhysReg] {
        &self.target.tables().implicits[usize::from(self.record.implicit)].writes
    }

    #[inline]
    pub fn meaning(&self) -> Option<&'t Meaning> {
        self.record.meaning.map(|number| &self.target.tables().meanings[usize::from(number)])
    }

    /// Whether a pass may turn another opcode into this one.
    #[inline]
    pub fn is_creatable(&self) -> bool {
        self.is(OpcodeFlags::AVAILABLE) && !self.is(OpcodeFlags::NEVER_CREATED)
    }
}

/// An opcode that computes the same as another one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Twin {
    pub opcode: Opcode,
    /// The first two sources have to trade places.
    pub swapped: bool,
}

impl Target {
    #[inline]
    pub(crate) fn desc(&self, opcode: Opcode) -> Desc<'_> {
        let tables = self.tables();
        let number = tables.record_of(opcode);
        let record = &tables.records[number];
        let signature = &tables.signatures[usize::from(record.signature)];
        Desc { flags: self.0.flags[number], target: self, record, signature }
    }

    #[inline]
    pub(crate) fn flags(&self, opcode: Opcode) -> OpcodeFlags {
        self.0.flags[self.tables().record_of(opcode)]
    }

    pub(crate) fn opcodes(&self) -> impl Iterator<Item = Opcode> + use<> {
        (0..self.tables().opcode_names.len() as u16).map(Opcode)
    }

    #[inline]
    pub(crate) fn find_opcode(&self, name: &str) -> Option<Opcode> {
        self.tables().opcode_names.find(name).map(Opcode)
    }

    pub(crate) fn opcode_name(&self, opcode: Opcode) -> &str {
        self.tables().opcode_names.name(opcode.0)
    }

    #[inline]
    pub(crate) fn write_opcode(&self, opcode: Opcode, out: &mut String) {
        self.tables().opcode_names.write(opcode.0, out);
    }

    /// The other opcodes of this one's family, whether or not the CPU has them.
    pub(crate) fn twins(&self, opcode: Opcode) -> impl Iterator<Item = Twin> {
        let tables = self.tables();
        let family = tables.family_of(opcode);
        let members = family.map_or(&[][..], |family| &tables.families[family].0);
        let own_mark = members.contains(&(opcode, true));
        let others = members.iter().filter(move |member| member.0 != opcode);
        others.map(move |&(opcode, mark)| Twin { opcode, swapped: mark != own_mark })
    }

    /// The opcode that computes the same when the second source is negated.
    pub(crate) fn negated_twin(&self, opcode: Opcode) -> Option<Opcode> {
        let pair = self.tables().negated_twins.iter().find(|pair| pair.contains(&opcode))?;
        Some(pair[usize::from(pair[0] == opcode)])
    }

    pub(crate) fn scalar_address_twin(&self, opcode: Opcode) -> Option<Opcode> {
        self.tables().scalar_address_twins.iter().find(|pair| pair[0] == opcode).map(|pair| pair[1])
    }

    /// The opcodes with a known value that this CPU has, best first.
    pub(crate) fn creatable(&self) -> impl Iterator<Item = (Opcode, &Meaning)> {
        let meanings = &self.tables().meanings;
        self.0.creatable.iter().map(|&(opcode, number)| (opcode, &meanings[usize::from(number)]))
    }

    /// The moves among them.
    pub(crate) fn moves(&self) -> &[Opcode] {
        &self.0.moves
    }

    /// Those that do two operations.
    #[inline]
    pub(crate) fn fusions(&self) -> &[Fusion] {
        &self.0.fusions
    }

    /// Tables name the full carry register, of which a narrow wave uses the low part.
    #[inline]
    pub(crate) fn for_wave(&self, listed: PhysReg) -> PhysReg {
        self.roles().carry.filter(|_| Some(listed) == self.roles().listed_carry).unwrap_or(listed)
    }

    /// The way back from `for_wave`.
    #[inline]
    pub(crate) fn as_listed(&self, used: PhysReg) -> PhysReg {
        self.roles().listed_carry.filter(|_| Some(used) == self.roles().carry).unwrap_or(used)
    }
}
