//! What reads other lanes or changes which are on, and the rest of what only pixel shaders do.

use super::Type::*;
use super::{Shape, shape};

#[rustfmt::skip]
pub(super) const SHAPES: &[Shape] = &[
    shape(3, &[I32, I64, F32], "", "call $T @llvm.amdgcn.readfirstlane($T {$t?})"),
    shape(1, &[I32], "", "%.active = call i32 @llvm.amdgcn.readfirstlane(i32 %lane); call i32 @llvm.amdgcn.readlane(i32 {i32?}, i32 %.active)"),
    shape(1, &[I32], "divergent converged", "%.shared = call i32 @llvm.amdgcn.readfirstlane(i32 {i32?}); call i32 @llvm.amdgcn.writelane(i32 %.shared, i32 {0..31}, i32 {i32?})"),
    shape(3, &[I32], "!wavefrontsize64", "call i32 @llvm.amdgcn.ballot(i1 {i1})"),
    shape(3, &[I64], "wavefrontsize64", "call i64 @llvm.amdgcn.ballot(i1 {i1})"),
    shape(1, &[I32], "divergent", "call i32 @llvm.amdgcn.mbcnt.lo(i32 {i32?}, i32 {i32?})"),
    shape(1, &[I32], "divergent", "{add,xor,mul} i32 %id, {i32?}"),

    // The controls are permutations of quads, shifts and rotations of rows, and mirrors, which every CPU with DPP has.
    shape(3, &[I32, F32], "dpp divergent", "call $T @llvm.amdgcn.update.dpp($T {$t?}, $T {$t}, i32 {27,78,177,257,273,276,289,320,321}, i32 {15,15,5}, i32 {15,15,12}, i1 {true,false})"),
    shape(2, &[I32], "dpp divergent", "%.moved = call i32 @llvm.amdgcn.update.dpp(i32 {0,0,-1,1}, i32 {i32}, i32 {27,177,273,289}, i32 15, i32 15, i1 {true,false}); {add,sub,and,or,xor} i32 {i32}, %.moved"),
    shape(2, &[I64], "dpp divergent", "%.moved = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 {i32}, i32 {27,177,273,289}, i32 15, i32 15, i1 true); %.wide = zext i32 %.moved to i64; %.placed = shl i64 %.wide, {0,32}; {add,sub} i64 {new i64}, %.placed"),
    shape(1, &[I32], "dpp divergent", "%.moved = call i32 @llvm.amdgcn.update.dpp(i32 {0,1}, i32 {i32}, i32 {27,177,273}, i32 15, i32 15, i1 {true,false}); call i32 @llvm.{amdgcn.mul.u24,amdgcn.mul.i24,umin,smax,usub.sat}(i32 %.moved, i32 {i32?})"),
    shape(1, &[I64], "dpp divergent", "%.count = and i32 {i32}, 31; %.moved = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %.count, i32 {27,177,273}, i32 15, i32 15, i1 true); %.same = or i32 %.moved, {hidden 0}; %.wide = zext i32 %.same to i64; {shl,lshr,ashr} i64 {i64}, %.wide"),
    shape(1, &[I32], "dpp divergent", "%.count = and i32 {i32}, 31; %.moved = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %.count, i32 {27,177,273}, i32 15, i32 15, i1 true); {shl,lshr,ashr} i32 {i32?}, %.moved"),
    shape(1, &[I64], "dpp divergent", "%.moved = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 {i32}, i32 {27,177,273}, i32 15, i32 15, i1 true); %.mixed = {xor,add,and} i32 %.moved, {i32}; %.one = insertelement <2 x i32> poison, i32 %.mixed, i32 0; %.both = insertelement <2 x i32> %.one, i32 %.moved, i32 1; bitcast <2 x i32> %.both to i64"),
    shape(1, &[I64], "gfx90a-insts divergent", "%.moved = call i64 @llvm.amdgcn.update.dpp(i64 0, i64 {i64}, i32 {337,340}, i32 15, i32 15, i1 true); %.low = trunc i64 %.moved to i32; %.mixed = {xor,add,and} i32 %.low, {i32}; %.count = and i32 %.mixed, 63; %.wide = zext i32 %.count to i64; lshr i64 %.moved, %.wide"),
    shape(1, &[F32], "dot11-insts divergent", "%.moved = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 {i32}, i32 {27,177,273}, i32 15, i32 15, i1 true); call float @llvm.amdgcn.dot4.f32.{fp8,bf8}.{fp8,bf8}(i32 %.moved, i32 {i32}, float {f32})"),
    shape(1, &[I32], "dpp8 divergent", "call i32 @llvm.amdgcn.mov.dpp8(i32 {i32}, i32 {0..16777215})"),
    shape(1, &[I32], "gfx8-insts divergent", "%.from = shl i32 {i32?}, 2; call i32 @llvm.amdgcn.ds.bpermute(i32 %.from, i32 {i32})"),
    shape(1, &[I32], "divergent", "call i32 @llvm.amdgcn.ds.swizzle(i32 {i32}, i32 {1055,2079,32795})"),
    shape(1, &[I32], "gfx10-insts divergent", "call i32 @llvm.amdgcn.{permlane16,permlanex16}(i32 {i32?}, i32 {i32}, i32 {const i32}, i32 {const i32}, i1 false, i1 {true,false})"),

    // Whole-wave mode.
    shape(1, &[I32], "dpp divergent", "%.all = call i32 @llvm.amdgcn.set.inactive(i32 {i32}, i32 {const i32}); %.moved = call i32 @llvm.amdgcn.update.dpp(i32 {0,-1}, i32 %.all, i32 {177,273,274,289}, i32 15, i32 15, i1 false); %.both = {add,or,xor,and} i32 %.all, %.moved; call i32 @llvm.amdgcn.strict.wwm(i32 %.both)"),
    shape(1, &[I32], "", "%.all = call i32 @llvm.amdgcn.set.inactive(i32 {i32?}, i32 {const i32}); %.changed = {add,mul,xor} i32 %.all, {const i32}; %.one = call i32 @llvm.amdgcn.readlane(i32 %.changed, i32 {0..31}); call i32 @llvm.amdgcn.strict.wwm(i32 %.one)"),

    // Pixel shaders.
    shape(6, &[], "pixel", "call void @llvm.amdgcn.kill(i1 {i1?})"),
    shape(3, &[], "pixel", "%.stays = fcmp {olt,ult,oge} float {f32}, {const f32}; call void @llvm.amdgcn.kill(i1 %.stays)"),
    shape(5, &[], "pixel", "call void @llvm.amdgcn.wqm.demote(i1 {i1?})"),
    shape(6, &[], "pixel", "call void @llvm.amdgcn.exp(i32 {0..7}, i32 15, float {f32}, float {f32?}, float {f32?}, float {const f32}, i1 false, i1 true)"),
    shape(4, &[], "pixel gfx11-insts", "call void @llvm.amdgcn.exp(i32 21, i32 1, float {f32}, float poison, float poison, float poison, i1 false, i1 true); call void @llvm.amdgcn.exp(i32 22, i32 1, float {f32?}, float poison, float poison, float poison, i1 false, i1 true)"),
    shape(4, &[F32], "pixel divergent !gfx11-insts", "%.partly = call float @llvm.amdgcn.interp.p1(float {f32}, i32 {0..3}, i32 0, i32 %s0); call float @llvm.amdgcn.interp.p2(float %.partly, float {f32}, i32 {0..3}, i32 0, i32 %s0)"),
    shape(8, &[I32, F32], "helpers", "call $T @llvm.amdgcn.{wqm,softwqm,strict.wqm}($T {$t})"),
    shape(8, &[F32], "helpers divergent quads", "%.image = load <8 x i32>, ptr addrspace(4) %table, align 4; %.sampler = load <4 x i32>, ptr addrspace(4) %table, align 4; call float @llvm.amdgcn.image.sample.1d(i32 1, float {f32}, <8 x i32> %.image, <4 x i32> %.sampler, i1 false, i32 0, i32 0)"),
];
