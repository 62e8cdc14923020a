//! The forms that one operation can take: its twins, with the sources in either order.

use super::{Banks, Desc, Element, Opcode, OpcodeFlags, Role, Takes, Target};

/// The order of the first two sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Kept,
    Swapped,
}

/// Where a slot of the new opcode gets its operand.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SlotSource {
    Slot(u8),
    /// That slot, if it holds a register: a number would mean something else in the new slot.
    RegisterIn(u8),
    Zero,
    /// The old opcode's implicit carry register.
    Carry {
        is_def: bool,
    },
}

/// What a source of the old opcode has to be, if the new one is to take it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fit {
    /// `None` where there is no such slot, so that only a physical register may do.
    pub banks: Option<Banks>,
    pub takes_number: bool,
}

/// How operands move from one opcode's slots to a twin's, by their names.
#[derive(Debug)]
pub(crate) struct Conversion {
    pub opcode: Opcode,
    pub order: Order,
    pub flags: OpcodeFlags,
    pub sources: Box<[SlotSource]>,
    /// The old positions that have no new one.
    pub dropped: Box<[u8]>,
    pub fits: [Fit; 3],
}

/// The forms of an opcode that the CPU has.
#[derive(Debug)]
pub(crate) struct Family {
    pub members: Box<[Conversion]>,
    pub has_short_member: bool,
    pub commutes: bool,
    /// A twin is short and on the CPU, whether or not it is a member.
    pub has_short_twin: bool,
}

impl Conversion {
    pub fn new(old: Desc, new: Desc, order: Order) -> Self {
        let mut placed = 0_u64;
        let sources = new.slots().iter().enumerate().map(|(position, slot)| {
            let swapped = if order == Order::Swapped { swapped_role(new, position) } else { None };
            let source = match swapped {
                Some(role) => old.position(role),
                None if old.opcode == new.opcode => Some(position),
                None => old.slots().iter().position(|other| other.name == slot.name && slot.name != 0),
            };
            match source {
                Some(source) => {
                    placed |= 1 << source;
                    let is_alike = slot.takes == Takes::Field || read_alike(old.slots()[source].element, slot.element);
                    if is_alike { SlotSource::Slot(source as u8) } else { SlotSource::RegisterIn(source as u8) }
                }
                None if slot.takes == Takes::Field => SlotSource::Zero,
                None => SlotSource::Carry { is_def: position < new.def_count() },
            }
        });
        let sources = sources.collect();
        let dropped = old.slots().iter().map(|slot| slot.position).filter(|position| placed & 1 << position == 0);
        let mut fits = Role::SOURCES.map(|role| {
            let slot = new.position(role).map(|position| &new.slots()[position]);
            Fit { banks: slot.map(|slot| slot.banks), takes_number: slot.is_none_or(|it| it.takes != Takes::Register) }
        });
        if order == Order::Swapped {
            fits.swap(0, 1);
        }
        Self { opcode: new.opcode, order, flags: new.flags, sources, dropped: dropped.collect(), fits }
    }
}

impl Family {
    #[cold]
    fn new(target: &Target, base: Desc, promises: OpcodeFlags) -> Self {
        let mut members = Vec::new();
        let mut commutes = false;
        let twins = || target.twins(base.opcode).map(|twin| (target.desc(twin.opcode), twin.swapped));
        let forms = [(base, false)].into_iter().chain(twins().filter(|twin| twin.0.is_creatable()));
        for (form, swapped) in forms.filter(|form| form.0.flags.contains(promises)) {
            for order in [Order::Kept, Order::Swapped] {
                if base.is(OpcodeFlags::SYMMETRIC) || swapped == (order == Order::Swapped) {
                    commutes |= order == Order::Swapped;
                    // A long form takes the same in both places.
                    if order == Order::Kept || !form.is(OpcodeFlags::LONG) {
                        members.push(Conversion::new(base, form, order));
                    }
                }
            }
        }
        let has_short_twin = twins().any(|twin| twin.0.flags.contains(OpcodeFlags::SHORT | OpcodeFlags::AVAILABLE));
        let has_short_member = members.iter().any(|member| member.flags.contains(OpcodeFlags::SHORT));
        Self { members: members.into(), has_short_member, commutes, has_short_twin }
    }
}

impl Target {
    /// The forms of `base` that promise all that `own` does.
    pub(crate) fn family<'t>(&self, base: Desc<'t>, own: Desc) -> &'t Family {
        let promises = own.flags & OpcodeFlags::ZEROES_HIGH_HALF;
        base.families[usize::from(!promises.is_empty())].get_or_init(|| Family::new(self, base, promises))
    }

    /// The way to the twin that says most about its sources, their types and their modifiers, if that is another.
    pub(crate) fn most_general<'t>(&self, own: Desc<'t>) -> Option<&'t Conversion> {
        let find = || {
            let detail = |desc: Desc| {
                let typed = desc.slots().iter().filter(|slot| slot.element.is_some() && slot.tied.is_none()).count();
                (desc.is(OpcodeFlags::LONG), typed)
            };
            let twins = self.twins(own.opcode).filter(|twin| !twin.swapped).map(|twin| self.desc(twin.opcode));
            let twins = twins.filter(|twin| twin.flags.contains(own.flags & OpcodeFlags::ZEROES_HIGH_HALF));
            let best = twins.max_by_key(|twin| detail(twin)).filter(|twin| detail(twin) > detail(own));
            best.map(|twin| Conversion::new(own, twin, Order::Kept))
        };
        own.most_general.get_or_init(find).as_ref()
    }
}

/// The role whose operand comes to this position when the first two sources trade places.
fn swapped_role(desc: Desc, position: usize) -> Option<Role> {
    let pairs = [(Role::Src0, Role::Src1), (Role::Src0Modifiers, Role::Src1Modifiers)];
    let at = |role| desc.position(role) == Some(position);
    for (first, second) in pairs {
        if at(first) {
            return Some(second);
        }
        if at(second) {
            return Some(first);
        }
    }
    None
}

/// Whether one number gives the same bits in slots of both types. A slot without a type judges nothing.
fn read_alike(old: Option<Element>, new: Option<Element>) -> bool {
    old.zip(new).is_none_or(|(old, new)| {
        old == new || (old.bits() == 32 && new.bits() == 32 && !old.is_packed() && !new.is_packed())
    })
}
