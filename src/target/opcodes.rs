//! Finds opcodes: by name, and by their relation to another one.

use super::{Desc, Opcode, Primitive, Target};

/// An opcode that computes the same as another one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Twin {
    pub opcode: Opcode,
    /// The first two sources have to trade places.
    pub swapped: bool,
}

impl Target {
    pub(crate) fn opcodes(&self) -> impl Iterator<Item = Opcode> + use<> {
        (0..self.tables().opcode_names.len() as u16).map(Opcode)
    }

    pub(crate) fn find_opcode(&self, name: impl AsRef<[u8]>) -> Option<Opcode> {
        self.tables().opcode_names.find(name).map(Opcode)
    }

    pub(crate) fn opcode_name(&self, opcode: Opcode) -> &str {
        self.tables().opcode_names.name(opcode.0)
    }

    /// For the printer, which need not check that a name is UTF-8.
    pub(crate) fn opcode_name_bytes(&self, opcode: Opcode) -> &[u8] {
        self.tables().opcode_names.bytes(opcode.0)
    }

    /// The other opcodes of this one's family, whether or not the CPU has them.
    pub(crate) fn twins(&self, opcode: Opcode) -> impl Iterator<Item = Twin> {
        let tables = self.tables();
        let family = tables.family_of(opcode);
        let members = family.map(|family| tables.families.item(family).into_owned().0).unwrap_or_default();
        let own_mark = members.contains(&(opcode, true));
        let others = members.into_iter().filter(move |member| member.0 != opcode);
        others.map(move |(opcode, mark)| Twin { opcode, swapped: mark != own_mark })
    }

    /// The opcodes of this CPU that a pass may create for the primitive, in the order of the tables.
    pub(crate) fn opcodes_for(&self, primitive: Primitive) -> impl Iterator<Item = Desc<'_>> {
        let listed = self.tables().primitives.iter().filter(move |entry| entry.0 == primitive);
        listed
            .map(|entry| self.desc(entry.1))
            .filter(move |desc| desc.primitive == Some(primitive) && desc.is_creatable())
    }
}
