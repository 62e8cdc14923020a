//! Loads opcodes and amendments to them, and shares what alike opcodes have in common.

use std::collections::HashMap;
use std::hash::Hash;

use super::super::{
    Condition, FIRST_MODE_CLASS, FieldBits, FieldType, Implicit, ListedSlot, Opcode, OpcodeFlags, OperandFlags, Record,
    Role, Signature, Tables, Takes, TypedField,
};
use super::patterns::SortedOpcodes;
use super::schema::{Amendment, Opcodes, Operand, TableFile};
use super::{Loaded, cpus, declare, declared_twice, each, intern, mistake, unknown};

const MAX_OPERANDS: usize = 64;

/// Numbers distinct values in the order in which they first come.
struct Pool<T> {
    items: Vec<T>,
    numbers: HashMap<T, u16>,
}

impl<T: Clone + Eq + Hash> Pool<T> {
    fn new(items: Vec<T>) -> Self {
        Self { numbers: items.iter().cloned().zip(0..=u16::MAX).collect(), items }
    }

    fn get(&self, number: u16) -> &T {
        &self.items[usize::from(number)]
    }

    fn number(&mut self, item: T) -> Loaded<u16> {
        if let Some(&number) = self.numbers.get(&item) {
            return Ok(number);
        }
        let number = u16::try_from(self.items.len()).map_err(|_| mistake("opcodes", "too many kinds of opcode"))?;
        self.numbers.insert(item.clone(), number);
        self.items.push(item);
        Ok(number)
    }
}

pub(super) struct OpcodeLoader {
    pub tables: Tables,
    /// The files were written for another LLVM, so what they say of opcodes that this one lacks is left out.
    pub is_borrowing: bool,
    index: SortedOpcodes,
    /// Per opcode, until `finish` shares them.
    records: Vec<Record>,
    signatures: Pool<Signature>,
    implicits: Pool<Implicit>,
    conditions: Pool<Condition>,
    mode_classes: HashMap<String, u16>,
}

impl OpcodeLoader {
    pub fn new(mut tables: Tables) -> Self {
        tables.slot_names.intern("");
        let opcodes = (0..tables.opcode_names.len() as u16).map(Opcode);
        Self {
            is_borrowing: false,
            index: SortedOpcodes::new(&tables.opcode_names),
            records: opcodes.map(|opcode| tables.records[tables.record_of(opcode)].clone()).collect(),
            signatures: Pool::new(std::mem::take(&mut tables.signatures)),
            implicits: Pool::new(std::mem::take(&mut tables.implicits)),
            conditions: Pool::new(std::mem::take(&mut tables.conditions)),
            mode_classes: HashMap::new(),
            tables,
        }
    }

    pub fn finish(mut self) -> Loaded<Tables> {
        let mut records = Pool::new(Vec::new());
        for (opcode, record) in self.records.into_iter().enumerate() {
            self.tables.opcode_records.set(opcode, records.number(record)?.into());
        }
        let Some(first_cpu) = self.tables.cpus.first() else {
            return Err(mistake("cpus", "the tables declare no CPU"));
        };
        if self.tables.default_cpu.is_empty() {
            self.tables.default_cpu = first_cpu.name.clone();
        }
        Ok(Tables {
            records: records.items.into(),
            signatures: self.signatures.items.into(),
            implicits: self.implicits.items.into(),
            conditions: self.conditions.items,
            ..self.tables
        })
    }

    pub fn select(&self, patterns: &[String]) -> Loaded<Vec<Opcode>> {
        self.index.select(&self.tables.opcode_names, patterns, |bad| if self.is_borrowing { Ok(()) } else { Err(bad) })
    }

    pub fn record_mut(&mut self, opcode: Opcode) -> &mut Record {
        &mut self.records[usize::from(opcode.0)]
    }

    /// Gives the opcodes flags on the CPUs where the condition holds.
    pub fn add_flags(&mut self, opcodes: &[Opcode], when: Condition, flags: OpcodeFlags) -> Loaded {
        let when = self.conditions.number(when)?;
        for &opcode in opcodes {
            self.record_mut(opcode).conditional_flags.push((when, flags));
        }
        Ok(())
    }

    pub fn signature(&self, opcode: Opcode) -> &Signature {
        self.signatures.get(self.records[usize::from(opcode.0)].signature)
    }

    /// The width of a slot's registers in the first mode.
    pub fn register_bits(&self, slot: &ListedSlot) -> Option<u16> {
        Some(self.tables.registers.class(self.tables.slot_class(slot, 0)?).bits)
    }

    pub fn add(&mut self, file: &TableFile) -> Loaded {
        for (name, by_mode) in &file.mode_classes {
            let classes = by_mode
                .iter()
                .map(|class| self.tables.registers.find_class(class).ok_or_else(|| unknown("class", class)));
            let classes: Vec<_> = classes.collect::<Loaded<_>>()?;
            let number = u16::try_from(usize::from(FIRST_MODE_CLASS) + self.tables.mode_classes.len());
            let number = match number {
                Ok(number) if !classes.is_empty() => number,
                _ => return Err(mistake(name, "a mode class is empty, or there are too many")),
            };
            if self.mode_classes.insert(name.clone(), number).is_some() {
                return Err(declared_twice("mode class", name));
            }
            self.tables.mode_classes.push(classes);
        }
        let mut signatures = HashMap::new();
        for (name, operands) in &file.signatures {
            signatures.insert(name.as_str(), self.add_signature(name, operands)?);
        }
        each("opcodes", &file.opcodes, |group| self.add_opcodes(group, &signatures))?;
        if !file.opcodes.is_empty() {
            self.index = SortedOpcodes::new(&self.tables.opcode_names);
        }
        each("amendments", &file.amendments, |amendment| self.amend(amendment))
    }

    fn add_signature(&mut self, owner: &str, operands: &[Operand]) -> Loaded<u16> {
        let defs = operands.iter().take_while(|operand| operand.def).count();
        if operands.len() > MAX_OPERANDS || operands[defs..].iter().any(|operand| operand.def) {
            return Err(mistake(
                owner,
                format!("`{owner}` needs its results first, and {MAX_OPERANDS} operands at most"),
            ));
        }
        let mut slots = Vec::new();
        for operand in operands {
            let class = operand.class.as_deref().map(|name| {
                let plain = self.tables.registers.find_class(name).map(|class| class.0);
                plain.or_else(|| self.mode_classes.get(name).copied()).ok_or_else(|| unknown("class", name))
            });
            let class = class.transpose()?;
            slots.push(ListedSlot {
                name: intern(&mut self.tables.slot_names, operand.name.as_deref().unwrap_or_default())?,
                class,
                takes: operand.takes.unwrap_or(if class.is_some() { Takes::Register } else { Takes::Field }),
                element: operand.element,
                tied: operand.tied,
                early_clobber: operand.early_clobber,
            });
        }
        self.share_signature(owner, slots, defs as u8)
    }

    fn share_signature(&mut self, owner: &str, slots: Vec<ListedSlot>, defs: u8) -> Loaded<u16> {
        for slot in &slots {
            if slot.tied.is_some_and(|result| result >= defs) {
                return Err(mistake(owner, format!("`{owner}` ties an operand to one that is not a result")));
            }
            let needs_type = !matches!(slot.takes, Takes::Register | Takes::Field | Takes::LaneMask | Takes::Anything);
            if needs_type && slot.element.is_none() {
                return Err(mistake(owner, format!("`{owner}` has an operand that takes constants but has no `type`")));
            }
        }
        let slot_named = |name| slots.iter().position(|slot| self.tables.slot_names.name(slot.name) == name);
        let roles = Role::NAMES.map(|name| slot_named(name).map(|index| index as u8));
        self.signatures.number(Signature { slots, defs, roles })
    }

    fn add_opcodes(&mut self, group: &Opcodes, signatures: &HashMap<&str, u16>) -> Loaded {
        let first = group.names.first().ok_or_else(|| mistake("opcodes", "a group of opcodes has no `names`"))?;
        let signature = match (&group.signature, &group.operands_of, &group.operands[..]) {
            (Some(name), None, []) => *signatures.get(name.as_str()).ok_or_else(|| unknown("signature", name))?,
            (None, Some(model), []) => {
                let number = self.tables.opcode_names.find(model).ok_or_else(|| unknown("opcode", model))?;
                self.records[usize::from(number)].signature
            }
            (None, None, operands) => self.add_signature(first, operands)?,
            _ => {
                return Err(mistake(
                    first,
                    format!("`{first}` takes one of `operands`, `signature` and `operands_of`"),
                ));
            }
        };
        let registers = |names: &[String]| -> Loaded<Vec<_>> {
            names.iter().map(|name| self.tables.registers.find(name).ok_or_else(|| unknown("register", name))).collect()
        };
        let implicit = Implicit { reads: registers(&group.reads)?, writes: registers(&group.writes)? };
        let needs = self.conditions.number(cpus::condition(&self.tables, &group.needs)?)?;
        let record = Record {
            signature,
            implicit: self.implicits.number(implicit)?,
            flags: flags(&group.flags)?,
            conditional_flags: vec![(needs, OpcodeFlags::AVAILABLE)],
            issue_costs: Vec::new(),
            field_bits: Vec::new(),
            field_types: Vec::new(),
            meaning: None,
        };
        for name in &group.names {
            declare(&mut self.tables.opcode_names, "opcode", name)?;
            self.tables.opcode_records.push(0);
            self.tables.opcode_families.push(0);
            self.records.push(record.clone());
        }
        Ok(())
    }

    fn amend(&mut self, amendment: &Amendment) -> Loaded {
        let added = flags(&amendment.flags)?;
        let cleared = flags(&amendment.clear)?;
        let when = self.conditions.number(cpus::condition(&self.tables, &amendment.when)?)?;
        let needs = cpus::condition(&self.tables, &amendment.needs)?;
        let mut except = self.select(&amendment.except)?;
        except.sort_unstable();
        let mut opcodes = self.select(&amendment.opcodes)?;
        opcodes.retain(|opcode| except.binary_search(opcode).is_err());
        for (name, field_type) in &amendment.field_types {
            self.set_field_type(&opcodes, when, name, field_type)?;
        }
        for opcode in opcodes {
            let mut record = self.record_mut(opcode).clone();
            record.flags -= cleared;
            if let Some(operand) = &amendment.if_operand {
                for &value in &operand.values {
                    let entry = OperandFlags { opcode, when, position: operand.position, value, flags: added };
                    self.tables.operand_flags.push(entry);
                }
            } else if amendment.when.is_empty() {
                record.flags |= added;
            } else if !added.is_empty() {
                record.conditional_flags.push((when, added));
            }
            if let Some(cost) = amendment.issue_cost {
                record.issue_costs.push((when, cost.get()));
            }
            for (name, &bits) in &amendment.field_bits {
                let Some(position) = self.field(opcode, name) else {
                    let owner = self.tables.opcode_names.name(opcode.0);
                    return Err(mistake(name, format!("{owner} has no field `{name}`")));
                };
                record.field_bits.push(FieldBits { when, position, bits });
            }
            if !needs.0.is_empty() {
                let availability = &mut record.conditional_flags[0].0;
                *availability = self
                    .conditions
                    .number(Condition([&self.conditions.get(*availability).0[..], &needs.0].concat()))?;
            }
            if !amendment.operands.is_empty() {
                record.signature = self.amend_operands(opcode, amendment)?;
            }
            *self.record_mut(opcode) = record;
        }
        Ok(())
    }

    /// Passes over the opcodes that lack the field, so that one pattern serves a whole family.
    fn set_field_type(&mut self, opcodes: &[Opcode], when: u16, name: &str, type_name: &str) -> Loaded {
        let Some(field_type) = FieldType::parse(type_name) else {
            return Err(mistake(type_name, format!("`{type_name}` is none of the types u1 to u32 and i1 to i32")));
        };
        let mut is_found = false;
        for &opcode in opcodes {
            if let Some(position) = self.field(opcode, name) {
                self.record_mut(opcode).field_types.push(TypedField { when, position, field_type });
                is_found = true;
            }
        }
        if !is_found && !self.is_borrowing {
            return Err(mistake(name, format!("none of these opcodes has a field `{name}`")));
        }
        Ok(())
    }

    /// The position of the field with this name.
    fn field(&self, opcode: Opcode, name: &str) -> Option<u8> {
        let name = self.tables.slot_names.find(name)?;
        let is_wanted = |slot: &ListedSlot| slot.takes == Takes::Field && slot.name == name;
        self.signature(opcode).slots.iter().position(is_wanted).map(|position| position as u8)
    }

    fn amend_operands(&mut self, opcode: Opcode, amendment: &Amendment) -> Loaded<u16> {
        let owner = &amendment.opcodes[0];
        let Signature { mut slots, defs, .. } = self.signature(opcode).clone();
        for (&index, change) in &amendment.operands {
            let Some(slot) = slots.get_mut(usize::from(index)) else {
                return Err(mistake(
                    owner,
                    format!("{} has no operand {index}", self.tables.opcode_names.name(opcode.0)),
                ));
            };
            if let Some(name) = &change.name {
                slot.name = intern(&mut self.tables.slot_names, name)?;
            }
            slot.takes = change.takes.unwrap_or(slot.takes);
            slot.element = change.element.or(slot.element);
        }
        self.share_signature(owner, slots, defs)
    }
}

fn flags(names: &[String]) -> Loaded<OpcodeFlags> {
    let flag = |name: &String| {
        let flag = OpcodeFlags::from_name(&name.to_ascii_uppercase());
        flag.filter(|&flag| flag != OpcodeFlags::AVAILABLE).ok_or_else(|| unknown("flag", name))
    };
    names.iter().map(flag).collect()
}
