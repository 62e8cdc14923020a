//! Draws a function's control-flow graph for Graphviz.

use petgraph::dot::{Config, Dot};

use crate::analysis::{Cfg, FlowGraph};
use crate::mir::{Block, Function, IdVec, Inst};
use crate::text::label::label_text;

impl Function {
    /// Each block is a box with its instructions. An edge that closes a cycle is dashed.
    pub(crate) fn dot(&self) -> String {
        let insts: Vec<Inst> = self.all_insts().collect();
        let mut texts = self.inst_texts(&insts).into_iter();
        let mut labels = IdVec::filled(self.block_capacity(), String::new());
        for (number, block) in self.blocks().enumerate() {
            let heading = format!("bb.{number}{}:", label_text(self, block));
            let lines = [heading].into_iter().chain(texts.by_ref().take(self.insts(block).count()));
            labels[block] = lines.map(|line| escaped(&line) + "\\l").collect();
        }
        let cfg = Cfg::new(self);
        let edge = |_, (from, to, ()): (Block, Block, &())| {
            let is_back_edge = cfg.is_reachable(from) && cfg.rank(to) <= cfg.rank(from);
            if is_back_edge { "style = dashed ".to_owned() } else { String::new() }
        };
        let node = |_, (block, ()): (Block, ())| format!("label = \"{}\" ", labels[block]);
        let config = [Config::GraphContentOnly, Config::NodeNoLabel, Config::EdgeNoLabel];
        let name = escaped(self.name());
        let contents = Dot::with_attr_getters(FlowGraph(self), &config, &edge, &node);
        format!("digraph \"{name}\" {{\n    node [ shape = box, fontname = monospace ]\n{contents:?}}}\n")
    }
}

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
