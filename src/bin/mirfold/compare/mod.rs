//! Compiles with and without the plug-in, and pairs up the functions of the two assemblies.
//!
//! `builds.rs` says what to run, `assembly.rs` reads what comes out, and `table.rs` and `page.rs` show it.

mod assembly;
pub(crate) mod builds;
pub(crate) mod page;
mod slots;
pub(crate) mod table;

use std::time::Instant;

use hashbrown::HashMap;
use mirfold::{Architecture, Target};
use serde_json::{Value, json};

use crate::io::Failure;
use crate::names::plain_name;
use assembly::{Figures, Function};
use builds::Build;
use slots::Slots;

/// One function, without and with mirfold.
pub(crate) struct Pair {
    /// Demangled, without its parameters.
    pub name: String,
    pub sides: [Function; 2],
}

/// One file, for one CPU.
pub(crate) struct Unit {
    pub file: String,
    pub cpu: String,
    pub seconds: [f64; 2],
    pub pairs: Vec<Pair>,
    /// What the compiler said only with the plug-in.
    pub warnings: Vec<String>,
}

impl Pair {
    pub fn symbol(&self) -> &str {
        &self.sides[0].symbol
    }

    pub fn figures(&self) -> [Figures; 2] {
        [self.sides[0].figures, self.sides[1].figures]
    }

    /// mirfold's slots over LLVM's.
    pub fn ratio(&self) -> f64 {
        let [before, after] = self.figures().map(|figures| figures.slots.max(1) as f64);
        after / before
    }

    /// Whether it takes more slots by more than the percentage, or more scratch memory, or loses occupancy.
    pub fn loses(&self, percent: f64) -> bool {
        let [before, after] = self.figures();
        let exceeds = |one: Option<u64>, other: Option<u64>| one.zip(other).is_some_and(|(one, other)| one > other);
        self.ratio() > 1.0 + percent / 100.0
            || exceeds(after.scratch, before.scratch)
            || exceeds(before.occupancy, after.occupancy)
    }
}

pub(crate) fn pair_up(assemblies: &[String; 2], target: &Target) -> Result<Vec<Pair>, Failure> {
    let slots = Slots::new(target);
    let [before, after] = assemblies.each_ref().map(|assembly| assembly::functions(assembly, &slots));
    let mut after: HashMap<String, Function> = after.into_iter().map(|it| (it.symbol.clone(), it)).collect();
    let mut pairs = Vec::new();
    for plain in before {
        let Some(folded) = after.remove(&plain.symbol) else {
            return Err(Failure::new(format!("only one of the two compilations has the function `{}`", plain.symbol)));
        };
        pairs.push(Pair { name: plain_name(&plain.symbol), sides: [plain, folded] });
    }
    Ok(pairs)
}

impl Unit {
    pub fn compile(build: &Build, architecture: &Architecture) -> Result<Self, Failure> {
        let mut seconds = [0.0; 2];
        let mut assemblies = [String::new(), String::new()];
        let mut messages = [String::new(), String::new()];
        for side in 0..2 {
            let start = Instant::now();
            (assemblies[side], messages[side]) = build.run(side == 1)?;
            seconds[side] = start.elapsed().as_secs_f64();
        }
        let target =
            architecture.target(&build.cpu, "").map_err(|error| Failure::new(format!("{}: {error}", build.file)))?;
        let is_new = |line: &&str| !messages[0].lines().any(|plain| plain == *line);
        Ok(Self {
            file: build.file.clone(),
            cpu: build.cpu.clone(),
            seconds,
            pairs: pair_up(&assemblies, &target)?,
            warnings: messages[1].lines().filter(is_new).map(str::to_owned).collect(),
        })
    }
}

pub(crate) fn all_pairs(units: &[Unit]) -> impl Iterator<Item = &Pair> + Clone {
    units.iter().flat_map(|unit| &unit.pairs)
}

/// A figure is summed over the functions that have it on both sides. Occupancy has no sum.
fn totals<'p>(pairs: impl Iterator<Item = &'p Pair> + Clone) -> [Figures; 2] {
    [0, 1].map(|side| {
        let sum = |figure: fn(Figures) -> Option<u64>| {
            let both = pairs.clone().map(|pair| pair.figures().map(figure));
            both.filter_map(|both| both[side].filter(|_| both[1 - side].is_some())).reduce(u64::saturating_add)
        };
        Figures {
            instructions: sum(|it| Some(it.instructions)).unwrap_or(0),
            slots: sum(|it| Some(it.slots)).unwrap_or(0),
            bytes: sum(|it| it.bytes),
            sgprs: sum(|it| it.sgprs),
            vgprs: sum(|it| it.vgprs),
            agprs: sum(|it| it.agprs),
            spills: sum(|it| it.spills),
            scratch: sum(|it| it.scratch),
            occupancy: None,
        }
    })
}

/// The geometric mean, in which each function has one vote however deep its loops are.
fn mean_ratio(units: &[Unit]) -> f64 {
    let logarithms: f64 = all_pairs(units).map(|pair| pair.ratio().ln()).sum();
    (logarithms / all_pairs(units).count().max(1) as f64).exp()
}

fn total_seconds(units: &[Unit]) -> [f64; 2] {
    [0, 1].map(|side| units.iter().map(|unit| unit.seconds[side]).sum())
}

/// `percent` is the loss of slots that is tolerated.
pub(crate) fn as_json(units: &[Unit], percent: f64) -> Value {
    let function = |pair: &Pair| {
        let [llvm, mirfold] = pair.figures();
        json!({"name": pair.name, "symbol": pair.symbol(), "llvm": llvm, "mirfold": mirfold, "loses": pair.loses(percent)})
    };
    let seconds = |[llvm, mirfold]: [f64; 2]| json!({"llvm": llvm, "mirfold": mirfold});
    let compilation = |unit: &Unit| {
        let functions: Vec<Value> = unit.pairs.iter().map(function).collect();
        json!({"file": unit.file, "cpu": unit.cpu, "seconds": seconds(unit.seconds), "functions": functions})
    };
    let [llvm, mirfold] = totals(all_pairs(units));
    json!({
        "compilations": units.iter().map(compilation).collect::<Vec<_>>(),
        "total": {"llvm": llvm, "mirfold": mirfold, "seconds": seconds(total_seconds(units)), "mean_slots": mean_ratio(units)},
    })
}
