//! Cheap chains of moves, tuples and copies, and cloning them.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::analysis::Read;
use crate::analysis::copies::{is_ordinary, moved_source};
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Function, Inst, InstFlags, Operand, Place, Reg, RegFlags, Uses, VReg};
use crate::target::{Banks, Opcode};

/// Enough for the widest tuple of different constants, and copies of it.
const MAX_LINKS: usize = 40;
const MAX_DEPTH: usize = 6;

/// The instructions that make a register's value out of constants and scalar registers.
#[derive(Clone, Debug, Default)]
pub(super) struct Chain {
    /// Each comes after those that it reads, and the last one defines the register.
    pub links: SmallVec<[Inst; 3]>,
    /// The scalar registers that it spreads over the lanes, each with the link that does so.
    pub scalars: SmallVec<[(VReg, Inst); 1]>,
}

impl Chain {
    pub fn of(function: &Function, uses: &Uses, root: VReg) -> Option<Self> {
        let mut chain = Self::default();
        chain.add(function, uses, root, MAX_DEPTH)?;
        Some(chain)
    }

    fn add(&mut self, function: &Function, uses: &Uses, vreg: VReg, depth_left: usize) -> Option<()> {
        let def = uses.def(vreg).filter(|_| is_ordinary(function, vreg))?;
        if self.links.contains(&def) {
            return Some(());
        }
        let sources = match function.opcode(def) {
            _ if function.inst(def).flags.intersects(InstFlags::BUNDLED) => return None,
            Opcode::REG_SEQUENCE | Opcode::IMPLICIT_DEF => SmallVec::<[_; 8]>::from_slice(&function.operands(def)[1..]),
            _ => SmallVec::from_elem(moved_source(function, def)?, 1),
        };
        let is_per_lane = !function.banks(Reg::Virtual(vreg)).contains(Banks::SCALAR);
        for source in sources.iter().filter_map(Operand::as_reg).filter(|source| !source.is(RegFlags::UNDEF)) {
            let input = source.vreg().filter(|_| !source.is_def())?;
            let (links, scalars) = (self.links.len(), self.scalars.len());
            if depth_left == 0 || self.add(function, uses, input, depth_left - 1).is_none() {
                self.links.truncate(links);
                self.scalars.truncate(scalars);
                if !is_per_lane || function.banks(source.reg) != Banks::SCALAR {
                    return None;
                }
                self.scalars.push((input, def));
            }
        }
        if self.links.len() == MAX_LINKS {
            return None;
        }
        self.links.push(def);
        Some(())
    }

    /// Gives each reader a clone of its own, at the place that comes with it.
    pub fn sink(&self, editor: &mut Editor, reads: &[(Read, Place)]) {
        let mut clones = HashMap::new();
        for &(read, place) in reads {
            let reader = (read.inst, read.edge(editor.function()));
            let Some(clone) = *clones.entry(reader).or_insert_with(|| self.clone_at(editor, place)) else { continue };
            let mut operand = read.operand(editor.function());
            operand.reg = Reg::Virtual(clone);
            let mut edit = editor.transaction();
            edit.replace_operand(read.inst, read.position(), Operand::Reg(operand));
            edit.commit_follow_up();
        }
    }

    /// Gives the result of the clone.
    fn clone_at(&self, editor: &mut Editor, place: Place) -> Option<VReg> {
        let mut edit = editor.transaction();
        let mut renamed = SmallVec::<[(Reg, VReg); 4]>::new();
        for &link in &self.links {
            let mut draft = Draft::of(edit.function(), link);
            for operand in draft.operands.iter_mut().filter_map(Operand::as_reg_mut) {
                if operand.is_def()
                    && let Some(class) = operand.vreg().and_then(|vreg| edit.function().class(vreg))
                {
                    renamed.push((operand.reg, edit.new_vreg(class)));
                }
                if let Some(&(_, clone)) = renamed.iter().find(|(original, _)| *original == operand.reg) {
                    operand.reg = Reg::Virtual(clone);
                }
                operand.flags -= RegFlags::KILLED | RegFlags::DEAD;
            }
            let clone = draft.judge(edit.function()).ok()?;
            edit.insert_inst(place, clone, link);
        }
        edit.commit(&[Rule::SINK]).ok()?;
        renamed.last().map(|&(_, clone)| clone)
    }
}
