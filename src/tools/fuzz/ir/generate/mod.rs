//! Makes a random function.
//!
//! The generator works from the use to the definition. It chooses a shape for the type that it needs, and fills the
//! shape's holes with earlier values, inputs or further shapes, until the function's budget is spent. A value that
//! nothing has used by the end of its region is stored, so no code is dead and most values have one use.

mod constants;
mod control;
mod template;

use fastrand::Rng;

use super::configuration::Configuration;
use super::function::{Convention, Function, INPUT_BYTES, Operation, Statement, Value};
use super::shapes::{self, Shape, USES_OF_A_CONDITION};
use super::types::Type;
use crate::target::Target;

/// How many shapes a function has, at least and at most, besides its inputs, its stores and its conditions.
const BUDGET: std::ops::RangeInclusive<u32> = 4..=14;
/// How many shapes may be waiting for an operand.
const MAX_EXPRESSION_DEPTH: u32 = 3;
/// As many as a workgroup may have, so that a word for each fits wherever one is stored.
const MAX_WORK_ITEMS: u32 = 256;

/// The types of the values that statements are made for. Each function takes one list, so that its shapes meet.
const TYPE_MIXES: [&[Type]; 7] = {
    use Type::*;
    [
        &[I32],
        &[I32, I32, I1],
        &[I32, I64, I64, F64],
        &[I32, I32, I16, V2I16, V2F16, F16, I8, V4I8],
        &[F32, F32, F32, F16, F64, V2F16, V2F32],
        &[F32, F32, I32, V4F32],
        &[I32, I32, I32, I32, I1, I1, I16, I16, I64, I64, F32, F32, F32, F64, F16, V2F16, V2I16, V8I64],
    ]
};

/// A function with helper lanes exports its results, since a store would run in those lanes too.
const EXPORTED_TYPES: &[Type] = &[Type::F32, Type::F32, Type::I32, Type::I1];

const FLUSH_F32: &str = r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#;
const FLUSH_ALL: &str = r#""denormal-fp-math"="preserve-sign,preserve-sign""#;
const NO_IEEE: &str = r#""amdgpu-ieee"="false""#;
const NO_DX10_CLAMP: &str = r#""amdgpu-dx10-clamp"="false""#;
const WORKGROUP_SIZE: &str = r#""amdgpu-flat-work-group-size"="1,256""#;

/// A value that dominates the place where the next statement goes.
#[derive(Clone)]
struct Available {
    value: Value,
    is_used: bool,
    /// It was made of uniform values. That is a guess which steers choices, and nothing relies on it.
    is_uniform: bool,
}

struct Generator<'a> {
    rng: Rng,
    target: &'a Target,
    is_graphics: bool,
    uses_global_isel: bool,
    convention: Convention,
    /// The function is a pixel shader that may need whole quads.
    has_helper_lanes: bool,
    /// Only those show every trip of a loop. A function doesn't mix them with plain ones, since LLVM may merge two
    /// stores into a volatile one.
    has_volatile_stores: bool,
    types: &'static [Type],
    /// The size of the function's array in local memory, and the largest offset into the dynamic memory after it.
    tile_words: u32,
    dynamic_words: u32,
    /// Of the region that is being filled.
    statements: Vec<Statement>,
    available: Vec<Available>,
    /// Those that the function has, since a constant with several uses folds otherwise than one with a single use.
    constants: Vec<Value>,
    /// How many more shapes the function gets.
    budget: u32,
    expression_depth: u32,
    nesting: control::Nesting,
    /// New values are to be the same in all lanes.
    wants_uniform: bool,
    last_id: u32,
    next_store_offset: u32,
}

pub(super) fn function(configuration: &Configuration, name: String, seed: u64) -> Function {
    use Convention::*;
    let mut rng = Rng::with_seed(seed);
    let target = &configuration.target;
    let convention = if configuration.is_graphics {
        pick(&mut rng, &[PixelShader, PixelShader, PixelShader, ComputeShader, GraphicsCallee])
    } else {
        pick(&mut rng, &[Kernel, Callee])
    };
    let mut attributes =
        pick(&mut rng, &[&[][..], &[], &[FLUSH_F32], &[FLUSH_F32, NO_IEEE], &[FLUSH_ALL, NO_IEEE]]).to_vec();
    if rng.u8(..16) == 0 {
        attributes.push(NO_DX10_CLAMP);
    }
    if convention == Kernel {
        attributes.push(WORKGROUP_SIZE);
    }
    let local_words = local_memory_bytes(target) / 4;
    let tile_words = if local_words > 12_000 { pick(&mut rng, &[512, 8192, 12_000]) } else { 512 };
    let has_helper_lanes = convention == PixelShader && rng.u8(..3) == 0;
    let mut generator = Generator {
        target,
        is_graphics: configuration.is_graphics,
        uses_global_isel: configuration.uses_global_isel,
        convention,
        has_helper_lanes,
        has_volatile_stores: rng.u8(..3) > 0,
        types: if has_helper_lanes { EXPORTED_TYPES } else { pick(&mut rng, &TYPE_MIXES) },
        tile_words,
        // A shape adds the number of the work-item and a small distance.
        dynamic_words: (local_words - tile_words - 2 * MAX_WORK_ITEMS).min(20_000),
        statements: Vec::new(),
        available: Vec::new(),
        constants: Vec::new(),
        budget: rng.u32(BUDGET),
        expression_depth: 0,
        nesting: control::Nesting::default(),
        wants_uniform: false,
        last_id: 0,
        next_store_offset: INPUT_BYTES,
        rng,
    };
    let returned = generator.body();
    Function { name, convention, attributes, body: generator.statements, returned }
}

fn local_memory_bytes(target: &Target) -> u32 {
    let has = |bytes: &u32| target.has_feature(&format!("addressablelocalmemorysize{bytes}"));
    [327_680, 163_840, 65_536].into_iter().find(has).unwrap_or(32_768)
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Generator<'_> {
    /// Returns what the function does.
    fn body(&mut self) -> Option<Value> {
        while self.budget > 0 {
            self.statement();
        }
        let draw = self.rng.u8(..100);
        let returned = match self.convention {
            Convention::Callee | Convention::GraphicsCallee if draw < 50 => Some(self.random_type()),
            Convention::PixelShader if draw < 8 => Some(Type::F32),
            _ => None,
        };
        let returned = returned.map(|ty| self.value(ty));
        self.store_unused(0);
        returned
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn random_type(&mut self) -> Type {
        pick(&mut self.rng, self.types)
    }

    fn new_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    /// Appends the operation. Its result, if it has one, is then the last available value.
    fn append(&mut self, operation: Operation) {
        if let Some(value) = operation.value() {
            self.make_available(value, self.wants_uniform);
        }
        self.statements.push(Statement::Operation(operation));
    }

    fn append_value(&mut self, operation: Operation) -> Value {
        let value = operation.value().expect("the operation has a result");
        self.append(operation);
        value
    }

    fn make_available(&mut self, value: Value, is_uniform: bool) {
        self.available.push(Available { value, is_used: false, is_uniform });
    }

    fn note_use(&mut self, value: &Value) {
        if let Some(available) = self.available.iter_mut().find(|known| known.value == *value) {
            available.is_used = true;
        }
    }

    fn with_uniformity<T>(&mut self, wants_uniform: bool, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.wants_uniform, wants_uniform);
        let made = make(self);
        self.wants_uniform = outer;
        made
    }

    fn allows(&self, shape: &Shape) -> bool {
        if self.has_helper_lanes && shape.shows_helper_lanes() {
            return false;
        }
        shape.needs.split_whitespace().all(|need| {
            let holds = match need.trim_start_matches('!') {
                "kernel" => self.convention == Convention::Kernel,
                "pixel" => self.convention == Convention::PixelShader,
                "helpers" => self.has_helper_lanes,
                "converged" => self.nesting.divergent_regions == 0 && self.convention != Convention::PixelShader,
                "quads" => self.nesting.loops == 0 || self.nesting.divergent_regions == 0,
                "graphics" => self.is_graphics,
                "divergent" => !self.wants_uniform,
                "wavefrontsize64" => self.target.wave_size() == 64,
                feature => self.target.has_feature(feature),
            };
            holds != need.starts_with('!')
        })
    }

    /// One of the shapes that the function can have, by their weights.
    fn choose(&mut self, shapes: impl IntoIterator<Item = &'static Shape>) -> &'static Shape {
        let allowed: Vec<&Shape> = shapes.into_iter().filter(|shape| self.allows(shape)).collect();
        let mut point = self.rng.u32(..allowed.iter().map(|shape| shape.weight).sum::<u32>());
        for shape in &allowed {
            if point < shape.weight {
                return shape;
            }
            point -= shape.weight;
        }
        unreachable!("the point is below the sum of the weights")
    }

    /// Appends the shape, after whatever its operands need.
    fn apply(&mut self, shape: &Shape, ty: Type, given: &[Value]) -> Value {
        self.budget = self.budget.saturating_sub(1);
        self.expression_depth += 1;
        let operation = self.instantiate(shape.template, Some(ty), given);
        self.expression_depth -= 1;
        self.append_value(operation)
    }

    fn side_effect(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let shape = self.choose(shapes::all().filter(|shape| shape.types.is_empty()));
        let operation = self.instantiate(shape.template, None, &[]);
        self.append(operation);
    }

    fn new_value(&mut self, ty: Type) -> Value {
        if self.expression_depth > MAX_EXPRESSION_DEPTH {
            return self.input(ty);
        }
        let shape = self.choose(shapes::all().filter(|shape| shape.types.contains(&ty)));
        self.apply(shape, ty, &[])
    }

    /// An earlier value, a new one or an input. It counts as used.
    fn value(&mut self, ty: Type) -> Value {
        let may_grow = self.budget > 0 && self.expression_depth < MAX_EXPRESSION_DEPTH;
        let value = match self.earlier_value(ty) {
            Some(value) if self.chance(if may_grow { 55 } else { 80 }) => value,
            _ if may_grow && self.chance(60) => self.new_value(ty),
            _ if ty == Type::I1 => self.threshold_compare(),
            _ if self.chance(10) => self.with_uniformity(true, |this| this.input(ty)),
            _ => self.input(ty),
        };
        self.note_use(&value);
        value
    }

    /// Mostly the latest that has no use yet.
    fn earlier_value(&mut self, ty: Type) -> Option<Value> {
        let prefers_unused = self.chance(70);
        let fits = |known: &&Available| known.value.ty == ty && (known.is_uniform || !self.wants_uniform);
        let fitting: Vec<&Available> = self.available.iter().filter(fits).collect();
        if prefers_unused && let Some(unused) = fitting.iter().rfind(|known| !known.is_used) {
            return Some(unused.value.clone());
        }
        self.rng.choice(fitting).map(|known| known.value.clone())
    }

    fn input(&mut self, ty: Type) -> Value {
        let has_lane_arguments = self.convention != Convention::Kernel;
        let arguments: &[&str] = match ty {
            Type::I32 if self.wants_uniform => &["%s0", "%s1"],
            Type::F32 if self.wants_uniform => &["%s2"],
            Type::I32 if has_lane_arguments => &["%a0", "%a1"],
            Type::F32 if has_lane_arguments => &["%a2"],
            _ => &[],
        };
        if !arguments.is_empty() && self.chance(75) {
            return Value { ty, text: pick(&mut self.rng, arguments).to_owned() };
        }
        let operation = Operation::input(self.new_id(), ty, self.rng.u32(..INPUT_BYTES), self.wants_uniform);
        self.append_value(operation)
    }

    fn value_or_constant(&mut self, ty: Type) -> Value {
        match self.rng.u8(..10) {
            0..4 => self.constant(ty),
            4..6 => self.hidden_constant(ty),
            _ => self.value(ty),
        }
    }

    fn constant(&mut self, ty: Type) -> Value {
        let earlier =
            self.rng.choice(self.constants.iter().filter(|constant| constant.ty == ty).collect::<Vec<_>>()).cloned();
        if let Some(earlier) = earlier
            && self.chance(35)
        {
            return earlier;
        }
        let constant = Value { ty, text: constants::random(ty, &mut self.rng) };
        self.constants.push(constant.clone());
        constant
    }

    /// A constant that instruction selection takes for a variable, and that the fold can see.
    fn hidden_constant(&mut self, ty: Type) -> Value {
        if ty == Type::I32 {
            let number = constants::integer(32, &mut self.rng);
            return self.hidden_word(number);
        }
        let constant = self.constant(ty);
        // LLVM has no lane read for the other types.
        let has_lane_read = match ty.element_bits() {
            16 => self.target.has_feature("vop3p"),
            bits => bits >= 32 && ty != Type::V8I64,
        };
        if !has_lane_read {
            return constant;
        }
        self.behind_lane_read(constant)
    }

    fn hidden_word(&mut self, number: i64) -> Value {
        let constant = Value { ty: Type::I32, text: number.to_string() };
        if !(0..1 << 24).contains(&number) || self.nesting.depth == 0 || self.chance(40) {
            return self.behind_lane_read(constant);
        }
        // Only instruction selection evaluates this, and it looks at one block at a time. So the field goes before
        // the statement that is being made, and its user finds a register that another block has set.
        let line = format!("call i32 @llvm.amdgcn.ubfe(i32 {number}, i32 0, i32 24)");
        let id = self.new_id();
        self.nesting.hoisted.push(Operation { id, result: Some(Type::I32), lines: vec![line], operands: Vec::new() });
        Value::named(id, Type::I32)
    }

    fn behind_lane_read(&mut self, constant: Value) -> Value {
        let operation = self.instantiate("call $T @llvm.amdgcn.readfirstlane($T {$t})", Some(constant.ty), &[constant]);
        self.with_uniformity(true, |this| this.append_value(operation))
    }

    /// Stores those of the available values from this position on that have no use.
    fn store_unused(&mut self, first: usize) {
        // Showing a condition may make more values available.
        let mut position = first;
        while let Some(available) = self.available.get(position).cloned() {
            if !available.is_used {
                self.store(available.value);
            }
            position += 1;
        }
    }

    fn store(&mut self, mut value: Value) {
        if value.ty == Type::I1 {
            let shape = self.choose(USES_OF_A_CONDITION);
            value = self.apply(shape, shape.types[0], &[value]);
        }
        let offset = self.next_store_offset;
        self.next_store_offset += value.ty.bytes().next_multiple_of(4);
        let volatile = if self.has_volatile_stores { " volatile" } else { "" };
        let operand = format!("{} {{{}}}", value.ty.name(), value.ty.short_name());
        let template = if self.has_helper_lanes {
            let unused = format!(", {} poison", value.ty.name()).repeat(3);
            format!("call void @llvm.amdgcn.exp(i32 {{0..7}}, i32 1, {operand}{unused}, i1 false, i1 true)")
        } else {
            let address = format!("%.at = getelementptr i8, ptr addrspace(1) %own, i32 {offset}");
            format!("{address}; store{volatile} {operand}, ptr addrspace(1) %.at, align 4")
        };
        let operation = self.instantiate(&template, None, &[value]);
        self.append(operation);
    }
}
