//! Compares, and what is done with their results.

use super::Type::*;
use super::{Shape, shape};

#[rustfmt::skip]
pub(super) const SHAPES: &[Shape] = &[
    shape(8, &[I1], "", "icmp {eq,ne,ult,ule,ugt,uge,slt,sle,sgt,sge} i32 {i32}, {i32?}"),
    shape(3, &[I1], "", "icmp {eq,ne,ult,ugt,slt,sge} i64 {i64}, {i64?}"),
    shape(2, &[I1], "", "icmp {eq,ne,ult,ugt,slt,sge} i16 {i16}, {i16?}"),
    shape(3, &[I1], "", "fcmp {oeq,olt,ole,ogt,one,ult,uge,une,ord,uno} float {f32}, {f32?}"),
    shape(2, &[I1], "", "fcmp {oeq,olt,ogt,ule,une} double {f64}, {f64?}"),
    shape(5, &[I1], "", "fcmp {oeq,olt,ogt,ule,une} double {f64}, {const f64}"),
    shape(1, &[I1], "", "fcmp {oeq,olt,ogt,ule,une} half {f16}, {f16?}"),
    shape(1, &[I1], "", "call i1 @llvm.is.fpclass(float {f32}, i32 {1..1022})"),
    shape(3, &[I1], "", "%.bits = and i32 {i32}, {1,2,3,4,128,65536}; icmp {eq,ne} i32 %.bits, 0"),
    shape(6, &[I1], "", "{and,or,xor} i1 {i1}, {i1}"),
    shape(1, &[I1], "", "xor i1 {i1}, true"),
    shape(1, &[I1], "", "select i1 {i1}, i1 {i1?}, i1 {i1?}"),
    shape(1, &[I1], "", "%.flag = select i1 {i1}, i32 {hidden 0..2}, i32 {0..2}; icmp {eq,ne} i32 %.flag, {0..2}"),
    shape(1, &[I1], "", "%.sum = add i32 {i32}, {i32?}; icmp ult i32 %.sum, {=0}"),
    shape(1, &[I1], "", "%.mask = call $M @llvm.amdgcn.ballot(i1 {i1}); icmp {eq,ne} $M %.mask, 0"),
    shape(2, &[I1], "divergent", "%.mask = call $M @llvm.amdgcn.readfirstlane($M {$m}); %.other = call $M @llvm.amdgcn.readfirstlane($M {0,0,-1,5}); %.both = {add,or,xor,and} $M %.mask, %.other; call i1 @llvm.amdgcn.inverse.ballot($M %.both)"),
    shape(1, &[I1], "divergent", "%.mask = call $M @llvm.amdgcn.ballot(i1 {i1}); %.some = {and,or,xor,shl} $M %.mask, {0,1,21}; call i1 @llvm.amdgcn.inverse.ballot($M %.some)"),
    shape(1, &[I1], "divergent", "call i1 @llvm.amdgcn.inverse.ballot($M {const $m})"),
    shape(1, &[I1], "divergent", "icmp {ult,ugt,eq,ne} i32 %id, {0..40}"),
];

/// Known bits decide most of these, though not those that instruction selection has.
#[rustfmt::skip]
pub(in super::super) const DECIDED_COMPARES: &[Shape] = &[
    shape(2, &[I1], "", "%.at = and i32 {i32}, 15; %.field = call i32 @llvm.amdgcn.ubfe(i32 {i32}, i32 %.at, i32 {1..9}); icmp {ult,ule,ne,ugt} i32 %.field, {256,512,1000}"),
    shape(2, &[I1], "", "%.some = and i32 {i32}, {hidden 0,1,15,255}; icmp {ult,slt,ne,uge,eq} i32 %.some, {16,256,70000}"),
    shape(1, &[I1], "", "%.same = {add,or,xor} i32 {i32}, {hidden 0}; icmp {eq,ne,ult,ule,slt,sle} i32 %.same, {=0}"),
    shape(1, &[I1], "", "icmp {eq,ne,ult,sgt} i32 {hidden 0..3}, {0..3}"),
    shape(1, &[I1], "", "icmp {uge,ult} i32 {i32}, {hidden 0}"),
];

/// Values that show a condition, which is their first operand.
#[rustfmt::skip]
pub(in super::super) const USES_OF_A_CONDITION: &[Shape] = &[
    shape(6, &[I64], "wavefrontsize64", "%.mask = call i64 @llvm.amdgcn.ballot(i1 {i1}); {add,xor} i64 %.mask, {0..3}"),
    shape(6, &[I32], "!wavefrontsize64", "%.mask = call i32 @llvm.amdgcn.ballot(i1 {i1}); {add,xor} i32 %.mask, {0..3}"),
    shape(1, &[I32], "", "{zext,sext} i1 {i1} to i32"),
    shape(2, &[I32], "", "select i1 {i1}, i32 {i32?}, i32 {const i32}"),
];

/// Each holds by the eighth trip of its loop.
#[rustfmt::skip]
pub(in super::super) const LATCHES: &[Shape] = &[
    shape(3, &[I1], "", "icmp uge i32 %counter, {1..4}"),
    shape(6, &[I1], "", "%.last = and i32 {i32}, 3; icmp uge i32 %counter, %.last"),
    shape(3, &[I1], "divergent", "%.last = and i32 %id, 3; icmp uge i32 %counter, %.last"),
    shape(3, &[I1], "", "%.late = icmp uge i32 %counter, {1..4}; or i1 %.late, {i1}"),
    shape(1, &[I1], "divergent", "%.late = icmp uge i32 %counter, {1..3}; %.all = sext i1 %.late to $M; %.lanes = or $M %.all, {$m}; %.mask = call $M @llvm.amdgcn.readfirstlane($M %.lanes); %.none = call $M @llvm.amdgcn.readfirstlane($M 0); %.same = {add,or,xor} $M %.mask, %.none; call i1 @llvm.amdgcn.inverse.ballot($M %.same)"),
];
