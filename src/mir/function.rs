//! A function: its registers, what it says about itself, and the text that it keeps.

use hashbrown::HashMap;

use super::{
    Attributes, Block, BlockData, Error, ErrorKind, FrameIndex, FrameInfo, GlobalId, Id, IdVec, Inst, InstData,
    MemoryAccess, Operand, Reg, RegOperand, Tail, TailId, VReg,
};
use crate::target::{Banks, ClassId, PhysReg, Target};

/// A piece of text that a function keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Text {
    start: u32,
    len: u32,
}

impl Text {
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// One number, from which `Function::kept_text` finds it again.
    pub fn key(self) -> u64 {
        u64::from(self.start) << 32 | u64::from(self.len)
    }
}

/// The floating-point mode in which a function starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FloatMode {
    pub ieee: bool,
    pub dx10_clamp: bool,
    pub f32_input_denormals: bool,
    pub f32_output_denormals: bool,
    pub f64_f16_input_denormals: bool,
    pub f64_f16_output_denormals: bool,
}

impl FloatMode {
    /// Whether denormal inputs, and denormal outputs, of a type with so many bits to an element are kept.
    pub fn denormals(self, bits: u16) -> (bool, bool) {
        match bits {
            32 => (self.f32_input_denormals, self.f32_output_denormals),
            _ => (self.f64_f16_input_denormals, self.f64_f16_output_denormals),
        }
    }

    /// Each setting with its key in a `.mir` file.
    pub fn settings(&mut self) -> [(&'static str, &mut bool); 6] {
        [
            ("ieee", &mut self.ieee),
            ("dx10-clamp", &mut self.dx10_clamp),
            ("fp32-input-denormals", &mut self.f32_input_denormals),
            ("fp32-output-denormals", &mut self.f32_output_denormals),
            ("fp64-fp16-input-denormals", &mut self.f64_f16_input_denormals),
            ("fp64-fp16-output-denormals", &mut self.f64_f16_output_denormals),
        ]
    }
}

impl Default for FloatMode {
    fn default() -> Self {
        Self {
            ieee: true,
            dx10_clamp: true,
            f32_input_denormals: true,
            f32_output_denormals: true,
            f64_f16_input_denormals: true,
            f64_f16_output_denormals: true,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RegInfo {
    /// `None` for a register that instruction selection left generic.
    class: Option<ClassId>,
    /// The width and the banks of its class, copied here because nearly every step asks for them.
    bits: u16,
    banks: Banks,
    /// Its number in the input, for messages.
    pub input_number: Option<u32>,
    /// A caller holds on to it, or the file names it outside the body: its definition has to stay.
    pub tracked: bool,
    pub notes: Option<Box<RegNotes>>,
}

impl RegInfo {
    pub fn numbered(input_number: u32) -> Self {
        Self { input_number: Some(input_number), ..Self::default() }
    }

    pub fn class(&self) -> Option<ClassId> {
        self.class
    }

    /// 0 for a generic register.
    pub fn bits(&self) -> u16 {
        self.bits
    }

    pub fn banks(&self) -> Banks {
        self.banks
    }

    /// Whether its entry in the list of registers has flags, such as `WWM_REG`.
    pub fn has_flags(&self) -> bool {
        self.notes.as_ref().is_some_and(|notes| !notes.flags.is_empty())
    }
}

/// The details that few registers have.
#[derive(Clone, Debug, Default)]
pub(crate) struct RegNotes {
    pub name: Text,
    /// What stands in place of a generic register's class.
    pub bank: Text,
    /// Such as `(s32)`.
    pub low_level_type: Text,
    pub hint: Option<Reg>,
    /// Such as `WWM_REG`.
    pub flags: Text,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Global {
    /// With its `@`.
    pub name: String,
    /// What `target-flags(...)` holds; may be empty.
    pub flags: String,
    pub offset: i64,
}

/// The fields of a `.mir` document that are copied through, before and after the register lists.
#[derive(Clone, Debug, Default)]
pub(crate) struct KeptFields {
    pub before: String,
    pub after: String,
    /// Its registers were listed as by an LLVM that knows no `flags` key, and so would refuse one.
    pub omits_flags: bool,
}

/// A machine function for one [`Target`].
#[doc = example!(
    r#"println!("{function}");"#
    r#"assert_eq!((function.name(), function.instruction_count()), ("add_seven", 4));"#
)]
#[derive(Clone, Debug)]
pub struct Function {
    target: Target,
    name: String,
    /// Where its document starts in the input.
    pub(crate) line: u32,
    pub(crate) mode: FloatMode,
    pub(crate) attributes: Attributes,
    /// Physical registers that hold a value on entry, each with the virtual register that receives it.
    pub(crate) live_ins: Vec<(PhysReg, Option<VReg>)>,
    pub(crate) scratch_resource: Option<PhysReg>,
    /// Other registers that are set aside for the whole function, and so are always live.
    pub(crate) reserved_registers: Vec<PhysReg>,
    /// Whether it is a kernel or a shader, which nothing calls; `None` if that was not given.
    pub(crate) is_entry_point: Option<bool>,
    /// Whether its text promises that each block lists its live-ins.
    pub(crate) tracks_liveness: bool,
    /// The bytes of local memory that it is known to use.
    pub(crate) lds_size: u64,
    pub(crate) frame: FrameInfo,
    /// What its `isSSA` field says, and on which line.
    pub(crate) declared_ssa: Option<(bool, u32)>,
    /// `None` for a function that was built, whose fields are written from the model.
    pub(crate) kept_fields: Option<KeptFields>,
    /// The names that operands give to stack objects, as in `%stack.0.buffer`.
    pub(crate) frame_names: HashMap<FrameIndex, Text>,

    pub(crate) regs: IdVec<VReg, RegInfo>,
    pub(super) blocks: IdVec<Block, BlockData>,
    pub(super) insts: IdVec<Inst, InstData>,
    pub(super) operands: Vec<Operand>,
    pub(super) tails: IdVec<TailId, Tail>,
    pub(super) accesses: Vec<MemoryAccess>,
    pub(super) had_debug_insts: bool,
    pub(super) had_asm_goto: bool,
    /// Some register has had a class of accumulators alone.
    had_accumulators: bool,
    globals: IdVec<GlobalId, Global>,
    global_ids: HashMap<Global, GlobalId>,
    text: String,
}

impl Function {
    pub(crate) fn new(name: &str, target: &Target) -> Self {
        Self {
            target: target.clone(),
            name: name.to_owned(),
            line: 0,
            mode: FloatMode::default(),
            attributes: Attributes::default(),
            live_ins: Vec::new(),
            scratch_resource: None,
            reserved_registers: Vec::new(),
            is_entry_point: None,
            tracks_liveness: false,
            lds_size: 0,
            frame: FrameInfo::default(),
            declared_ssa: None,
            kept_fields: None,

            frame_names: HashMap::new(),
            regs: IdVec::default(),
            blocks: IdVec::default(),
            insts: IdVec::default(),
            operands: Vec::new(),
            tails: IdVec::default(),
            accesses: Vec::new(),
            had_debug_insts: false,
            had_asm_goto: false,
            had_accumulators: false,
            globals: IdVec::default(),
            global_ids: HashMap::new(),
            text: String::new(),
        }
    }

    /// The function's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// For a function that was built, and so has no document that names it.
    #[cfg(feature = "cli")]
    pub(crate) fn rename(&mut self, name: &str) {
        name.clone_into(&mut self.name);
    }

    /// The CPU that the function is for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    pub(crate) fn new_vreg(&mut self, class: ClassId) -> VReg {
        let vreg = self.regs.push(RegInfo::default());
        self.set_class(vreg, class);
        vreg
    }

    pub(crate) fn set_class(&mut self, vreg: VReg, id: ClassId) {
        let class = self.target.class(id);
        let info = &mut self.regs[vreg];
        info.class = Some(id);
        info.bits = class.bits;
        info.banks = class.banks;
        self.had_accumulators |= class.banks == Banks::ACCUMULATOR;
    }

    /// Whether a register is, or once was, an accumulator.
    pub(crate) fn has_accumulators(&self) -> bool {
        self.had_accumulators
    }

    pub(crate) fn class(&self, vreg: VReg) -> Option<ClassId> {
        self.regs[vreg].class
    }

    /// The banks that the register may be in; none for a generic one.
    pub(crate) fn banks(&self, reg: Reg) -> Banks {
        match reg {
            Reg::Virtual(vreg) => self.regs[vreg].banks,
            Reg::Physical(reg) => self.target.registers().bank(reg).into(),
            Reg::None => Banks::empty(),
        }
    }

    /// The width of the part that the operand names; 0 where that is unknown.
    pub(crate) fn bits(&self, operand: &RegOperand) -> u16 {
        operand.sub.bits(match operand.reg {
            Reg::Virtual(vreg) => self.regs[vreg].bits,
            Reg::Physical(reg) => reg.bits(),
            Reg::None => 0,
        })
    }

    pub(crate) fn keep_text(&mut self, text: &str) -> Text {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        Text { start, len: text.len() as u32 }
    }

    pub(crate) fn text(&self, text: Text) -> &str {
        &self.text[text.start as usize..][..text.len as usize]
    }

    /// `None` if the number is the key of no text of this function.
    pub(crate) fn kept_text(&self, key: u64) -> Option<Text> {
        let text = Text { start: (key >> 32) as u32, len: key as u32 };
        let found = self.text.get(text.start as usize..)?.get(..text.len as usize)?;
        if found.is_empty() { None } else { Some(text) }
    }

    pub(crate) fn has_global(&self, id: GlobalId) -> bool {
        self.globals.get(id).is_some()
    }

    pub(crate) fn intern_global(&mut self, global: Global) -> GlobalId {
        *self.global_ids.entry(global).or_insert_with_key(|global| self.globals.push(global.clone()))
    }

    pub(crate) fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id]
    }

    /// The register as the input wrote it.
    pub(crate) fn describe(&self, reg: Reg) -> String {
        match reg {
            Reg::Virtual(vreg) => match &self.regs[vreg] {
                RegInfo { notes: Some(notes), .. } if !notes.name.is_empty() => format!("%{}", self.text(notes.name)),
                info => format!("%{}", info.input_number.map_or(vreg.index(), |number| number as usize)),
            },
            Reg::Physical(reg) => {
                let mut name = "$".to_owned();
                self.target.registers().write_name(reg, &mut name);
                name
            }
            Reg::None => "$noreg".to_owned(),
        }
    }

    /// An error at an instruction, which it names.
    #[cold]
    pub(crate) fn error_at(&self, inst: Inst, cause: impl std::fmt::Display) -> Error {
        let data = self.inst(inst);
        Error::new(data.line, format!("{} in `{}`: {cause}", self.target.opcode_name(data.opcode), self.name))
            .of_kind(ErrorKind::Illegal)
    }
}
