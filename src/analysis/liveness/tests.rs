//! Compares liveness with its definition: a word is live where a path leads to a read of it and passes no definition.

use super::Liveness;
use crate::Architecture;
use crate::analysis::Cfg;
use crate::mir::{Block, Edge, Function, Id, Operand, Place, VReg};
use crate::target::{Bank, Opcode, SubReg};

/// A register with its block, and the block and word of each read.
struct Value {
    vreg: VReg,
    words: u16,
    home: Block,
    reads: Vec<(Block, u16)>,
}

/// Any graph, reducible or not. Each block defines registers of several widths, and then reads single words.
fn random_function(seed: u64) -> (Function, Vec<Value>) {
    let mut state = seed;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let target = Architecture::amdgpu().target("gfx900", "").unwrap();
    let mut function = Function::new("graph", &target);
    let blocks: Vec<Block> = (0..2 + below(14)).map(|_| function.new_block()).collect();
    for (index, &block) in blocks.iter().enumerate() {
        let targets = [index + 1, 1 + below(2 * blocks.len())].into_iter().filter_map(|to| blocks.get(to));
        function.block_mut(block).successors.extend(targets.map(|&to| Edge { to, probability: 0 }));
    }
    let mut values = Vec::new();
    for &home in &blocks {
        for _ in 0..below(12) {
            let words = [2, 3, 8, 32][below(4)];
            let vreg = function.new_vreg(target.plain_class(Bank::Vector, 32 * words).unwrap());
            function.insert(Place::End(home), Opcode::IMPLICIT_DEF, &[Operand::def(vreg)]);
            values.push(Value { vreg, words, home, reads: Vec::new() });
        }
    }
    let cfg = Cfg::new(&function);
    for value in &mut values {
        for _ in 0..below(20) {
            let (block, word) = (blocks[below(blocks.len())], below(value.words.into()) as u16);
            if cfg.dominates(value.home, block) {
                let read = Operand::read(value.vreg, SubReg::new(32 * word, 32).unwrap());
                function.insert(Place::End(block), Opcode::INLINEASM, &[read]);
                value.reads.push((block, word));
            }
        }
    }
    (function, values)
}

fn live_ins(cfg: &Cfg, blocks: usize, value: &Value) -> Vec<u64> {
    let (mut live, mut work) = (vec![0; blocks], value.reads.clone());
    while let Some((block, word)) = work.pop() {
        if block != value.home && live[block.index()] >> word & 1 == 0 {
            live[block.index()] |= 1 << word;
            work.extend(cfg.predecessors(block).iter().map(|&from| (from, word)));
        }
    }
    live
}

#[test]
fn liveness_and_pressure_match_their_definitions() {
    for seed in 0..500 {
        let (function, values) = random_function(seed);
        let cfg = Cfg::new(&function);
        let liveness = Liveness::new(&function, &cfg);
        let expected: Vec<_> = values.iter().map(|value| live_ins(&cfg, function.block_capacity(), value)).collect();
        for (block, pressure) in liveness.blocks() {
            // Pressure peaks at a definition, where the whole of that register counts.
            let mut count: u32 = expected.iter().map(|live| live[block.index()].count_ones()).sum();
            let mut peak = count;
            for (value, live) in values.iter().zip(&expected) {
                let live_out = function.successors(block).fold(0, |words, to| words | live[to.index()]);
                assert_eq!(liveness.live_in(block, value.vreg), live[block.index()], "seed {seed}");
                assert_eq!(liveness.live_out(block, value.vreg), live_out, "seed {seed}");
                if value.home == block {
                    peak = peak.max(count + u32::from(value.words));
                    let local = value.reads.iter().filter(|read| read.0 == block);
                    count += local.fold(live_out, |words, read| words | 1 << read.1).count_ones();
                }
            }
            assert_eq!(pressure.vector, peak, "seed {seed}");
        }
    }
}
