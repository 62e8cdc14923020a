//! Float arithmetic, with what may become a modifier of it.

use super::Type::{self, *};
use super::{Shape, shape};

const ALL: &[Type] = &[F16, F32, F64, V2F16, V2F32];
const SCALARS: &[Type] = &[F16, F32, F64];

#[rustfmt::skip]
pub(super) const SHAPES: &[Shape] = &[
    shape(10, ALL, "", "{fadd,fsub,fmul} $T {$t}, {$t?}"),
    shape(1, ALL, "", "fsub $T {$t?}, {$t}"),
    shape(6, ALL, "", "call $T @llvm.{fma,fmuladd}($T {$t}, $T {$t?}, $T {$t?})"),
    shape(3, ALL, "", "call $T @llvm.{minnum,maxnum}($T {$t}, $T {$t?})"),
    shape(3, ALL, "", "fneg $T {$t}"),
    shape(2, ALL, "", "call $T @llvm.fabs($T {$t})"),
    shape(3, ALL, "", "call $T @llvm.canonicalize($T {$t})"),
    shape(1, SCALARS, "", "call $T @llvm.copysign($T {$t?}, $T {$t})"),
    shape(2, &[F16, F32], "", "call $T @llvm.{floor,ceil,trunc,rint}($T {$t})"),
    shape(1, &[F32, F64], "", "call $T @llvm.ldexp($T {$t}, i32 {i32?})"),
    shape(1, &[F32], "", "call float @llvm.amdgcn.{rcp,rsq,fract}(float {f32})"),
    shape(2, &[F32], "", "%.bits = bitcast float {f32} to i32; %.signed = {xor,or,and} i32 %.bits, {hidden -2147483648,2147483647}; bitcast i32 %.signed to float"),

    // Clamps and output modifiers. Adding 0 settles the sign of a zero, which `nsz` leaves open.
    shape(4, &[F16, F32, F64, V2F16], "", "%.above = call $T @llvm.maxnum($T {new $t}, $T $(0.0)); call $T @llvm.minnum($T %.above, $T $(1.0))"),
    shape(2, &[F32], "", "call float @llvm.amdgcn.fmed3(float {new f32}, float 0.0, float 1.0)"),
    shape(1, &[F32], "", "call float @llvm.amdgcn.fmed3(float {f32}, float {f32?}, float {f32?})"),
    shape(4, SCALARS, "", "%.scaled = fmul nsz $T {new $t}, {0.5,2.0,4.0}; fadd $T %.scaled, 0.0"),

    // Conversions.
    shape(10, &[F16], "", "fptrunc float {f32} to half"),
    shape(8, &[V2F16], "", "fptrunc <2 x float> {v2f32} to <2 x half>"),
    shape(12, &[V2F16], "", "%.a = call float @llvm.{floor,trunc,canonicalize}(float {f32}); %.b = call float @llvm.{floor,rint,canonicalize}(float {f32}); %.low = fptrunc float %.a to half; %.high = fptrunc float %.b to half; %.one = insertelement $T poison, half %.low, i32 0; insertelement $T %.one, half %.high, i32 1"),
    shape(10, &[V2F16], "", "%.low = fptrunc float {f32} to half; %.high = fptrunc float {f32} to half; %.one = insertelement $T poison, half %.low, i32 0; insertelement $T %.one, half %.high, i32 1"),
    shape(4, &[V2F16], "", "%.one = insertelement $T poison, half {new f16}, i32 0; insertelement $T %.one, half {new f16}, i32 1"),
    shape(1, &[V2F16], "", "call <2 x half> @llvm.amdgcn.cvt.pkrtz(float {f32}, float {f32?})"),
    shape(3, &[F32], "", "fpext half {f16} to float"),
    shape(1, &[F32], "", "fptrunc double {f64} to float"),
    shape(3, &[F64], "", "fpext float {f32} to double"),
    shape(3, &[F32, F64], "", "{uitofp,sitofp} i32 {i32} to $T"),
    shape(1, &[F16, F32], "", "uitofp i8 {i8} to $T"),
    shape(1, &[F16], "", "{uitofp,sitofp} i16 {i16} to half"),
    shape(1, &[I32], "", "%.whole = {fptoui,fptosi} float {f32} to i32; %.fits = fcmp olt float {=0}, 65536.0; %.positive = fcmp oge float {=0}, 0.0; %.valid = and i1 %.fits, %.positive; select i1 %.valid, i32 %.whole, i32 0"),
    shape(2, &[F16], "", "bitcast i16 {i16?} to half"),
    shape(3, &[F64, V2F32], "", "bitcast i64 {i64?} to $T"),
    shape(1, &[F32], "dot10-insts", "call float @llvm.amdgcn.fdot2(<2 x half> {v2f16}, <2 x half> {v2f16?}, float {f32?}, i1 false)"),

    // Matrices.
    shape(1, &[V4F32], "", "{fadd,fmul} $T {$t}, {$t?}"),
    shape(6, &[V4F32], "mai-insts divergent converged", "call $T @llvm.amdgcn.mfma.f32.{4x4x1f32,16x16x4f32}(float {f32?}, float {f32?}, $T {$t?}, i32 0, i32 0, i32 0)"),
    shape(6, &[V4F32], "gfx12-insts !gfx1250-insts wavefrontsize64 divergent converged", "%.a = bitcast i64 {i64} to <4 x half>; %.b = bitcast i64 {i64?} to <4 x half>; call $T @llvm.amdgcn.wmma.f32.16x16x16.f16(<4 x half> %.a, <4 x half> %.b, $T {$t?})"),
    shape(6, &[V4F32], "gfx11-insts !gfx12-insts wavefrontsize64 divergent converged", "%.a = shufflevector <2 x half> {v2f16}, <2 x half> {v2f16?}, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 0, i32 1, i32 2, i32 3, i32 0, i32 1, i32 2, i32 3, i32 0, i32 1, i32 2, i32 3>; call $T @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %.a, <16 x half> %.a, $T {$t?})"),
    shape(2, &[F32], "gfx11-insts !gfx12-insts !wavefrontsize64 divergent converged", "%.a = shufflevector <2 x half> {v2f16}, <2 x half> poison, <16 x i32> zeroinitializer; %.sums = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %.a, <16 x half> %.a, <8 x float> splat (float {const f32})); extractelement <8 x float> %.sums, i32 {0..7}"),
    shape(2, &[F32], "gfx12-insts !gfx1250-insts !wavefrontsize64 divergent converged", "%.a = bitcast <4 x float> {v4f32} to <8 x half>; %.sums = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<8 x half> %.a, <8 x half> %.a, <8 x float> splat (float {const f32})); extractelement <8 x float> %.sums, i32 {0..7}"),
    shape(2, &[F32], "gfx1250-insts divergent converged", "%.sums = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x4.f32(i1 false, <2 x float> {v2f32}, i1 false, <2 x float> {v2f32?}, i16 0, <8 x float> splat (float {const f32}), i1 false, i1 false); extractelement <8 x float> %.sums, i32 {0..7}"),
    shape(2, &[F32], "mai-insts divergent", "extractelement <4 x float> {v4f32}, i32 {0..3}"),
];
