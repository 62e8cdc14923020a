//! What the inner loops of machine-learning kernels are made of.

use super::Type::*;
use super::{Shape, shape};

#[rustfmt::skip]
pub(super) const SHAPES: &[Shape] = &[
    // Products and conversions of values that have a range.
    shape(3, &[I32], "dot1-insts", "%.some = call i32 @llvm.amdgcn.sdot4(i32 {i32?}, i32 {i32}, i32 {0,0,7,8300000}, i1 false); %.more = call i32 @llvm.amdgcn.sdot4(i32 {i32?}, i32 {i32}, i32 %.some, i1 false); %.scale = {sext,zext} i8 {i8} to i32; mul i32 %.more, %.scale"),
    shape(3, &[I32], "dot8-insts", "%.some = call i32 @llvm.amdgcn.{sudot4,sudot8}(i1 {true,false}, i32 {i32?}, i1 {true,false}, i32 {i32}, i32 {0,0,-8300000}, i1 false); %.scale = {sext,zext} i16 {i16} to i32; %.scaled = mul i32 %.some, %.scale; add i32 %.scaled, {i32}"),
    shape(2, &[I32], "gfx11-insts !gfx12-insts !wavefrontsize64 divergent converged", "%.a = bitcast <4 x float> {v4f32} to <4 x i32>; %.sums = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 {true,false}, <4 x i32> %.a, i1 true, <4 x i32> %.a, <8 x i32> zeroinitializer, i1 false); %.one = extractelement <8 x i32> %.sums, i32 {0..7}; %.scale = sext i8 {i8} to i32; mul i32 %.one, %.scale"),
    shape(2, &[I32], "gfx12-insts !gfx1250-insts !wavefrontsize64 divergent converged", "%.a = bitcast i64 {i64} to <2 x i32>; %.sums = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 {true,false}, <2 x i32> %.a, i1 true, <2 x i32> %.a, <8 x i32> zeroinitializer, i1 false); %.one = extractelement <8 x i32> %.sums, i32 {0..7}; %.scale = sext i8 {i8} to i32; mul i32 %.one, %.scale"),
    shape(1, &[I32], "", "%.byte = and i32 {i32}, {255,255,511,-1}; mul i32 %.byte, {16843009,255,65535,257,9}"),
    shape(2, &[I32], "", "%.small = ashr i32 {i32}, {7,8,20}; %.up = shl i32 %.small, {2,4,9}; sub i32 {i32?}, %.up"),
    shape(1, &[I32], "", "%.small = ashr i32 {i32}, {7,8,20}; %.less = sub i32 {hidden 5,100}, %.small; shl i32 %.less, {2,4,9}"),
    shape(3, &[F16], "", "%.small = ashr i32 {i32}, {15,16,17,28}; %.less = sub i32 %.small, {hidden 0,1,8}; sitofp i32 %.less to half"),
    shape(2, &[V2F16], "", "%.a = ashr i32 {i32}, {17,28}; %.b = lshr i32 {i32}, {17,28}; %.low = sitofp i32 %.a to half; %.high = sitofp i32 %.b to half; %.one = insertelement $T poison, half %.low, i32 0; insertelement $T %.one, half %.high, i32 1"),

    // Fields.
    shape(2, &[I32], "", "%.by = and i32 {i32}, {4,12,28,31}; %.some = and i32 {i32}, {255,65535,-1}; %.down = {lshr,ashr} i32 %.some, %.by; %.field = and i32 %.down, 15; add i32 %.field, {0,-8}"),
    shape(2, &[I32], "", "%.down = {lshr,ashr} i32 {i32}, {hidden 4,8,16}; call i32 @llvm.amdgcn.{ubfe,sbfe}(i32 %.down, i32 {0,4,8}, i32 {4,8,16})"),
    shape(3, &[I32], "", "%.down = lshr <2 x i16> {v2i16}, <i16 {0,3,8}, i16 {4,8}>; %.word = bitcast <2 x i16> %.down to i32; call i32 @llvm.amdgcn.{ubfe,sbfe}(i32 %.word, i32 {0,4,16,24}, i32 {4,8})"),
    shape(2, &[V2F16], "", "%.bytes = shufflevector <4 x i8> {v4i8}, <4 x i8> poison, <2 x i32> <i32 {0,2}, i32 {1,3}>; {sitofp,uitofp} <2 x i8> %.bytes to <2 x half>"),
    shape(1, &[I32], "", "%.by = and i32 {i32}, 31; %.ones = shl i32 {hidden -1}, %.by; %.mask = xor i32 %.ones, -1; and i32 {i32}, %.mask"),
    shape(1, &[I32], "", "%.sign = shl i32 {i32}, 31; xor i32 %.sign, {i32}"),
    shape(2, &[I32], "", "%.one = shl i32 {i32}, {1..9}; %.other = shl i32 {i32}, {hidden 3,16}; %.both = {add,or} i32 %.one, %.other; {add,or} i32 %.both, {i32}"),

    // Halves.
    shape(3, &[I32], "", "%.a = lshr i32 {i32}, 16; %.b = select i1 {i1}, i32 %.a, i32 {32767,0,-1}; %.low = trunc i32 %.b to i16; %.two = insertelement <2 x i16> {v2i16}, i16 %.low, i32 {0,1}; bitcast <2 x i16> %.two to i32"),
    shape(3, &[V2I16], "", "%.floats = fptrunc <2 x float> {v2f32} to <2 x bfloat>; bitcast <2 x bfloat> %.floats to <2 x i16>"),
    shape(2, &[I16], "divergent", "%.at = getelementptr i8, ptr addrspace(1) %own, i32 4088; %.short = fptrunc float {f32} to bfloat; store bfloat %.short, ptr addrspace(1) %.at; load volatile i16, ptr addrspace(1) %.at"),
    shape(2, &[F16], "", "%.high = extractelement <2 x half> {v2f16}, i32 1; call half @llvm.fma(half {f16}, half %.high, half {f16?})"),
    shape(3, &[F32], "", "%.half = extractelement <2 x half> {v2f16}, i32 {0,1}; %.wide = fpext half %.half to float; {fadd,fsub,fmul} float {f32?}, %.wide"),
    shape(2, &[F32], "", "%.power = call float @llvm.exp2(float {f32}); {fadd,fadd,fsub,fmul} float {1.0,1.0,-2.0,0.0}, %.power"),

    // Shuffles.
    shape(5, &[I32], "gfx8-insts divergent", "%.low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0); %.own = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %.low); %.other = {xor,xor,xor,or} i32 %.own, {1,2,3,4,7,8,15,16,16,21}; %.near = icmp slt i32 %.other, {32,64}; %.from = select i1 %.near, i32 %.other, i32 %.own; %.at = shl i32 %.from, 2; %.moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %.at, i32 {i32}); {add,sub,and,or,xor,mul} i32 {i32}, %.moved"),
    shape(3, &[F32], "gfx8-insts divergent", "%.low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0); %.own = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %.low); %.other = xor i32 %.own, {1,2,4,8,16}; %.at = shl i32 %.other, 2; %.word = bitcast float {f32} to i32; %.moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %.at, i32 %.word); %.back = bitcast i32 %.moved to float; {fadd,fsub,fmul} float {=0}, %.back"),
    shape(4, &[I32], "gfx8-insts divergent", "%.low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0); %.own = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %.low); %.other = xor i32 %.own, {1,2,3,7}; %.at = shl i32 %.other, 2; call i32 @llvm.amdgcn.ds.bpermute(i32 %.at, i32 {i32})"),
    shape(1, &[I64], "gfx8-insts divergent", "%.low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0); %.own = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %.low); %.other = xor i32 %.own, {1,2,3,7}; %.at = shl i32 %.other, 2; %.moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %.at, i32 {i32}); %.a = zext i32 %.moved to i64; %.b = zext i32 {i32} to i64; mul i64 %.a, %.b"),
    shape(1, &[F64], "gfx8-insts divergent", "%.low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0); %.own = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %.low); %.other = xor i32 %.own, {1,2,3,7}; %.at = shl i32 %.other, 2; %.moved = call i32 @llvm.amdgcn.ds.bpermute(i32 %.at, i32 {i32}); {sitofp,uitofp} i32 %.moved to double"),

    // Masks and carries.
    shape(2, &[I32], "divergent", "%.low = {or,xor} i32 {i32}, %id; %.x = and i32 %.low, {-8,-8,-4}; %.a = add i32 %.x, {hidden 1}; %.b = add i32 %.x, {hidden 2}; %.c = add i32 %.x, {hidden 3}; %.d = add i32 %.x, {hidden 7}; %.an = icmp slt i32 %.a, {i32}; %.am = icmp sle i32 %.a, {i32}; %.bn = icmp slt i32 %.b, {=5}; %.bm = icmp sle i32 %.b, {=6}; %.cn = icmp slt i32 %.c, {=5}; %.cm = icmp sle i32 %.c, {=6}; %.dn = icmp slt i32 %.d, {=5}; %.dm = icmp sle i32 %.d, {=6}; %.ab = and i1 %.an, %.am; %.bb = and i1 %.bn, %.bm; %.cb = and i1 %.cn, %.cm; %.db = and i1 %.dn, %.dm; %.as = select i1 %.ab, i32 3, i32 %id; %.bs = select i1 %.bb, i32 5, i32 %.as; %.cs = select i1 %.cb, i32 7, i32 %.bs; select i1 %.db, i32 9, i32 %.cs"),
    shape(2, &[I64], "", "%.bit = zext i1 {i1} to i64; add i64 {i64}, %.bit"),
    shape(2, &[I64], "", "%.a = zext i32 {i32} to i64; %.b = zext i32 {i32} to i64; %.first = add i64 %.a, %.b; %.carry = lshr i64 %.first, 32; %.c = zext i32 {i32} to i64; %.d = zext i32 {i32} to i64; %.second = add i64 %.c, %.d; add i64 %.second, %.carry"),
    shape(2, &[I64], "", "%.a = zext i32 {i32} to i64; %.b = zext i32 {i32} to i64; %.product = mul i64 %.a, %.b; %.sum = add i64 %.product, {i64}; %.carry = icmp ult i64 %.sum, {=2}; %.bit = zext i1 %.carry to i64; xor i64 %.sum, %.bit"),
    shape(2, &[I64], "", "%.wide = zext i32 {i32} to i64; %.placed = shl i64 %.wide, {0,32}; {or,xor} i64 {i64}, %.placed"),
    shape(1, &[I32], "", "%.index = zext i1 {i1} to i32; %.at = getelementptr inbounds i32, ptr addrspace(4) %table, i32 %.index; load i32, ptr addrspace(4) %.at, align 4"),

    // Local memory, far from its base.
    shape(2, &[I32], "kernel divergent", "%.index = add nuw nsw i32 %id, {0..$words}; %.at = getelementptr inbounds nuw i32, ptr addrspace(3) @dynamic, i32 %.index; %.pb = getelementptr inbounds nuw i32, ptr addrspace(3) %.at, i32 3; %.pc = getelementptr inbounds nuw i32, ptr addrspace(3) %.at, i32 9; %.pd = getelementptr inbounds nuw i32, ptr addrspace(3) %.at, i32 {18,50}; %.a = load i32, ptr addrspace(3) %.at; %.b = load i32, ptr addrspace(3) %.pb; %.c = load i32, ptr addrspace(3) %.pc; %.d = load i32, ptr addrspace(3) %.pd; %.ab = xor i32 %.a, %.b; %.cd = sub i32 %.c, %.d; add i32 %.ab, %.cd"),
    shape(2, &[I64], "kernel divergent", "%.index = add nuw nsw i32 %id, {0..$words}; %.at = getelementptr inbounds nuw i32, ptr addrspace(3) @dynamic, i32 %.index; %.pb = getelementptr inbounds nuw i32, ptr addrspace(3) %.at, i32 {3,30,50}; %.a = load i64, ptr addrspace(3) %.at, align 4; %.b = load i64, ptr addrspace(3) %.pb, align 4; sub i64 %.a, %.b"),
];
