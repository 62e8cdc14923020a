//! A compilation by llc, with mirfold in both places of LLVM's fold pass.

mod descriptors;
mod module;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io, panic, thread};

use mirfold::internals::Pipeline;
use mirfold::{Options, Pass, Target, verify};

use crate::io::diagnostics::{self, failure_at};
use crate::io::{Failure, Streams, files};
use crate::llc::Llc;

/// How llc names the two runs of its pass.
pub(crate) const PLACES: [&str; 2] = ["si-fold-operands", "si-fold-operands,1"];

pub(crate) struct Splice<'a> {
    pub llc: &'a Llc,
    pub source: &'a Path,
    pub passes: &'a [Pass],
    /// For the second place, if they differ.
    pub second_passes: Option<&'a [Pass]>,
    pub verifies: bool,
    pub wants_object: bool,
    /// Whether the assembly is wanted with and without mirfold.
    pub compares: bool,
}

pub(crate) struct Compiled {
    /// The object or the assembly.
    pub result: Vec<u8>,
    /// The assembly without and with mirfold, if that was asked for.
    pub comparison: Option<[String; 2]>,
}

impl Splice<'_> {
    /// Stops llc at each place, and folds its machine IR as text. The files go into the directory.
    pub fn through_text(&self, target: &Target, directory: &Path, streams: &mut Streams) -> Result<Compiled, Failure> {
        let Self { llc, source, .. } = *self;
        let places = self.places()?;
        let (plain, folded) = thread::scope(|scope| {
            let plain = scope.spawn(|| llc.run(source, &["-filetype=asm"], &mut io::sink()));
            let folded = self.through_places(&places, target, directory, streams);
            (plain.join().unwrap_or_else(|cause| panic::resume_unwind(cause)), folded)
        });
        let folded = folded?;
        let plain = String::from_utf8_lossy(&plain?).into_owned();
        let mir = module::with_dynamic_lds(&files::read(&folded)?.text, &descriptors::users_of_dynamic_lds(&plain));
        let mir = module::with_preload_headers(&mir, &descriptors::preload_headers(&plain));
        fs::write(&folded, mir).map_err(failure_at(&folded))?;

        let start = format!("-start-after={}", PLACES[places.len() - 1]);
        let finished = llc.run(&folded, &[&start, "-filetype=asm"], streams.err)?;
        let assembly = descriptors::restore_assembly(&plain, &String::from_utf8_lossy(&finished))?;
        let comparison = self.compares.then(|| [plain, assembly.clone()]);
        if !self.wants_object {
            return Ok(Compiled { result: assembly.into_bytes(), comparison });
        }
        let mut object = llc.run(&folded, &[&start, "-filetype=obj"], &mut io::sink())?;
        if assembly.as_bytes() != finished {
            descriptors::restore_object(&llc.run(source, &["-filetype=obj"], &mut io::sink())?, &mut object)?;
        }
        Ok(Compiled { result: object, comparison })
    }

    /// Compiles in one run of llc, with the plug-in loaded. `tables` extend its target.
    pub fn with_plugin(&self, plugin: &Path, tables: &[PathBuf], streams: &mut Streams) -> Result<Compiled, Failure> {
        let llc = self.llc.with(self.llc.plugin_argument(plugin)?, self.environment(tables)?);
        let file_type = if self.wants_object { "-filetype=obj" } else { "-filetype=asm" };
        let result = llc.run(self.source, &[file_type], streams.err)?;
        if !self.compares {
            return Ok(Compiled { result, comparison: None });
        }
        let assemble = |llc: &Llc| llc.run(self.source, &["-filetype=asm"], &mut io::sink());
        let before = assemble(self.llc)?;
        let after = if self.wants_object { assemble(&llc)? } else { result.clone() };
        let sides = [before, after].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Compiled { result, comparison: Some(sides) })
    }

    /// The options that the plug-in has too. It takes its others from the environment that llc inherits.
    fn environment(&self, tables: &[PathBuf]) -> Result<Vec<(&'static str, OsString)>, Failure> {
        let names = |passes: &[Pass]| passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(",").into();
        let tables = env::join_paths(tables).map_err(|error| Failure::new(format!("--extend-target: {error}")))?;
        Ok(vec![
            ("MIRFOLD_RUN_PASS", names(self.passes)),
            ("MIRFOLD_SECOND_PASS", names(self.second_passes.unwrap_or_default())),
            ("MIRFOLD_EXTEND_TARGET", tables),
        ])
    }

    /// The passes for each place that llc's pipeline has.
    fn places(&self) -> Result<Vec<Vec<Pass>>, Failure> {
        match self.llc.count_runs(PLACES[0])? {
            1 => Ok(vec![[self.passes, self.second_passes.unwrap_or_default()].concat()]),
            2 => Ok(vec![self.passes.to_vec(), self.second_passes.unwrap_or(self.passes).to_vec()]),
            _ => Err(Failure::new("with these arguments llc has no fold pass to replace; it has none at -O0")),
        }
    }

    /// Gives the file of machine IR from which llc finishes.
    fn through_places(
        &self,
        places: &[Vec<Pass>],
        target: &Target,
        directory: &Path,
        streams: &mut Streams,
    ) -> Result<PathBuf, Failure> {
        let mut current = self.source.to_owned();
        let mut range = Vec::new();
        for ((place, passes), name) in PLACES.iter().zip(places).zip(["first", "second"]) {
            let [before, after] = ["before", "after"].map(|side| directory.join(format!("{side}-{name}.mir")));
            range.push(format!("-stop-before={place}"));
            let mir = self.llc.run(&current, &range.iter().map(String::as_str).collect::<Vec<_>>(), streams.err)?;
            fs::write(&before, mir).map_err(failure_at(&before))?;
            fs::write(&after, self.run_passes(passes, target, &before, streams)?).map_err(failure_at(&after))?;
            current = after;
            range = vec![format!("-start-after={place}")];
        }
        Ok(current)
    }

    fn run_passes(
        &self,
        passes: &[Pass],
        target: &Target,
        path: &Path,
        streams: &mut Streams,
    ) -> Result<String, Failure> {
        let input = files::read(path)?;
        let file = input.parse()?;
        let blame = |error| Failure::at(&input, &error);
        let mut names = Vec::new();
        let mut text = String::new();
        for function in file.functions(target) {
            let mut function = function.map_err(blame)?;
            let report = Pipeline::new(passes, Options::default()).run(&mut function).map_err(blame)?;
            for warning in report.warnings() {
                writeln!(streams.err, "{}", diagnostics::warning(&input, warning))?;
            }
            if self.verifies {
                verify(&function).map_err(blame)?;
            }
            text += &function.to_string();
            names.push(function.name().to_owned());
        }
        let mut ir = String::new();
        file.write_module(&mut ir);
        Ok(module::in_order(&ir, &names) + &text)
    }
}
