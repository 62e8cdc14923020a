//! Finds opcodes: by name, by what they compute, and by their relation to another one.

use super::{Desc, Fusion, Meaning, Node, Op, Opcode, OpcodeFlags, Target};

/// An opcode that computes the same as another one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Twin {
    pub opcode: Opcode,
    /// The first two sources have to trade places.
    pub swapped: bool,
}

/// An opcode, and the last operation of its formula.
pub(crate) type Plainer = (Opcode, Option<Op>);

/// The opcodes with a known value that a CPU has, best first.
pub(super) struct Repertoire {
    creatable: Vec<Creatable>,
    moves: Vec<Opcode>,
    fusions: Vec<Fusion>,
    /// For each outer operation, a bit for each inner one that it is fused with.
    fused: [u32; Op::COUNT],
}

const _: () = assert!(Op::COUNT <= u32::BITS as usize);

struct Creatable {
    opcode: Opcode,
    flags: OpcodeFlags,
    meaning: u16,
    results: usize,
}

impl Repertoire {
    #[cold]
    fn new(target: &Target) -> Self {
        let tables = target.tables();
        let with_meaning = |&opcode: &Opcode| {
            let record = &tables.record(opcode);
            let flags = Some(target.flags_of(record)).filter(|flags| flags.is_creatable())?;
            let results = tables.signatures.item(record.signature.into()).defs.into();
            Some(Creatable { opcode, flags, meaning: record.meaning?, results })
        };
        let creatable: Vec<_> = tables.creatable.iter().filter_map(with_meaning).collect();
        let meanings = || creatable.iter().map(|entry| (entry.opcode, &tables.meanings[usize::from(entry.meaning)]));
        let moves = meanings().filter_map(|(opcode, meaning)| meaning.is_move().then_some(opcode)).collect();
        let fusions: Vec<Fusion> = meanings().filter_map(|(opcode, meaning)| meaning.fusion(opcode)).collect();
        let mut fused = [0; Op::COUNT];
        fusions.iter().for_each(|fusion| fused[fusion.outer as usize] |= 1 << fusion.inner as u32);
        Self { creatable, moves, fusions, fused }
    }
}

impl Target {
    pub(crate) fn opcodes(&self) -> impl Iterator<Item = Opcode> + use<> {
        (0..self.tables().opcode_names.len() as u16).map(Opcode)
    }

    #[inline]
    pub(crate) fn find_opcode(&self, name: impl AsRef<[u8]>) -> Option<Opcode> {
        self.tables().opcode_names.find(name).map(Opcode)
    }

    pub(crate) fn opcode_name(&self, opcode: Opcode) -> &str {
        self.tables().opcode_names.name(opcode.0)
    }

    #[inline]
    pub(crate) fn write_opcode(&self, opcode: Opcode, out: &mut Vec<u8>) {
        self.tables().opcode_names.write(opcode.0, out);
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

    pub(crate) fn scalar_address_twin(&self, opcode: Opcode) -> Option<Opcode> {
        self.tables().scalar_address_twins.iter().find(|pair| pair[0] == opcode).map(|pair| pair[1])
    }

    #[inline]
    fn repertoire(&self) -> &Repertoire {
        self.0.repertoire.get_or_init(|| Repertoire::new(self))
    }

    /// The opcodes with a known value that this CPU has, best first.
    pub(crate) fn creatable(&self) -> impl Iterator<Item = (Opcode, &Meaning)> {
        let meanings = &self.tables().meanings;
        self.repertoire().creatable.iter().map(|entry| (entry.opcode, &meanings[usize::from(entry.meaning)]))
    }

    /// The moves among them.
    pub(crate) fn moves(&self) -> &[Opcode] {
        &self.repertoire().moves
    }

    /// Those that do two operations.
    #[inline]
    pub(crate) fn fusions(&self) -> &[Fusion] {
        &self.repertoire().fusions
    }

    /// Whether one of those does these two.
    #[inline]
    pub(crate) fn fuses(&self, outer: Op, inner: Op) -> bool {
        self.repertoire().fused[outer as usize] & 1 << inner as u32 != 0
    }

    /// Those of an opcode's unit and width with a shorter formula or fewer results.
    pub(crate) fn plainer_than<'t>(&'t self, own: Desc<'t>) -> &'t [Plainer] {
        own.plainer.get_or_init(|| {
            let unit = OpcodeFlags::SCALAR | OpcodeFlags::VECTOR;
            let plainer = self.repertoire().creatable.iter().filter_map(|entry| {
                let (meaning, other) = (own.meaning()?, &self.tables().meanings[usize::from(entry.meaning)]);
                let is_plainer = (other.bits, entry.flags & unit) == (meaning.bits, own.flags & unit)
                    && (other.value, entry.results) < (meaning.value, own.def_count())
                    && !other.is_move();
                let last =
                    if let Node::Apply(op, _) = other.nodes[usize::from(other.value?)] { Some(op) } else { None };
                is_plainer.then_some((entry.opcode, last))
            });
            plainer.collect()
        })
    }
}
