//! Integer arithmetic, and the bytes and halves of words.

use super::Type::{self, *};
use super::{Shape, shape};

const ALL: &[Type] = &[I8, I16, I32, I64, V2I16, V4I8];
const WIDE: &[Type] = &[I16, I32, I64, V2I16];

#[rustfmt::skip]
pub(super) const SHAPES: &[Shape] = &[
    shape(10, ALL, "", "{add,sub,and,or,xor} $T {$t}, {$t?}"),
    shape(4, WIDE, "", "{add,sub,and,or,xor} $T {new $t}, {new $t}"),
    shape(2, WIDE, "", "sub $T {$t?}, {$t}"),
    shape(3, WIDE, "", "mul $T {$t}, {$t?}"),
    shape(3, WIDE, "", "%.by = and $T {$t?}, $top; {shl,lshr,ashr} $T {$t?}, %.by"),
    shape(4, WIDE, "", "%.by = and $T {const $t}, $top; {shl,lshr,ashr} $T {$t}, %.by"),
    shape(3, WIDE, "", "call $T @llvm.{umin,umax,smin,smax}($T {$t}, $T {$t?})"),
    shape(1, &[I16, I32, V2I16], "", "call $T @llvm.{uadd,usub,sadd,ssub}.sat($T {$t}, $T {$t?})"),
    shape(1, &[I32, I64], "", "call $T @llvm.{ctpop,bitreverse,bswap}($T {$t?})"),
    shape(1, &[I32], "", "call $T @llvm.{ctlz,cttz,abs}($T {$t}, i1 false)"),
    shape(4, &[I16, I32, I64, F16, F32, F64, V2I16, V2F16], "", "select i1 {i1}, $T {$t?}, $T {$t?}"),
    shape(2, &[I16, I32, I64], "", "{zext,sext} i1 {i1} to $T"),
    shape(1, &[I32], "", "%.next = add i32 {i32}, {1,-1}; select i1 {i1}, i32 %.next, i32 {=0}"),
    shape(1, &[I32], "", "%.carry = zext i1 {i1} to i32; %.sum = {add,sub} i32 {i32}, {i32?}; {add,sub} i32 %.sum, %.carry"),

    // What the rules of algebra match, where instruction selection cannot see it.
    shape(3, &[I32], "", "%.same = {add,or,xor,shl,lshr,ashr,sub} i32 {i32}, {hidden 0}; {and,or,xor,sub} i32 %.same, {=0}"),
    shape(1, &[I32], "", "%.same = {mul,or} i32 {i32}, {hidden 0,1}; call i32 @llvm.{umin,umax,smin,smax}(i32 %.same, i32 {=0})"),
    shape(1, &[I32], "", "%.same = or i32 {i32}, {hidden 0}; select i1 {i1}, i32 %.same, i32 {=0}"),
    shape(1, &[I32], "", "%.not = xor i32 {i32}, -1; %.same = or i32 %.not, {hidden 0}; xor i32 %.same, -1"),
    shape(1, &[I32], "", "%.by = and i32 {i32}, 31; {ashr,lshr,shl} i32 {hidden 0,-1,1}, %.by"),
    shape(2, &[I32], "", "%.both = and i32 {i32}, {i32}; %.one = xor i32 {=0}, {=1}; %.third = and i32 %.one, {i32}; {or,xor} i32 %.both, %.third"),
    shape(1, &[I32], "", "%.not = xor i32 {i32}, -1; %.one = and i32 {=0}, {i32?}; %.other = and i32 %.not, {i32?}; or i32 %.one, %.other"),
    shape(2, &[I32], "", "call i32 @llvm.{fshl,fshr}(i32 {i32?}, i32 {i32?}, i32 {i32?})"),
    shape(1, &[I32], "", "call i32 @llvm.fshr(i32 {hidden 0,0,7}, i32 {i32}, i32 {0..31})"),
    shape(1, &[I32], "", "call i32 @llvm.fshr(i32 {i32}, i32 {hidden 0,0,7}, i32 {0..31})"),
    shape(1, &[I32], "", "%.high = shl i32 {i32}, {hidden 8,24}; %.low = lshr i32 {i32}, {8,24}; or i32 %.high, %.low"),
    shape(1, &[I32], "", "%.low = lshr i32 {i32}, {1..24}; and i32 %.low, {hidden 1,15,255,1023}"),
    shape(1, &[I32], "", "%.up = shl i32 {i32}, {1..6}; %.some = and i32 %.up, {1020,4080,65280}; add i32 %.some, {i32}"),
    shape(2, &[I32], "", "%.down = lshr i32 {i32}, {0,8,16,24}; %.byte = and i32 %.down, 255; %.scaled = shl i32 %.byte, {1..7}; add i32 %.scaled, {i32}"),
    shape(2, &[I32], "", "call i32 @llvm.amdgcn.{ubfe,sbfe}(i32 {i32}, i32 {0,0,3,8,16}, i32 {1,5,8,15,16})"),
    shape(1, &[I32], "", "%.some = and i32 {i32}, {hidden 15,127,65535}; call i32 @llvm.amdgcn.{ubfe,sbfe}(i32 %.some, i32 0, i32 {5,8,16,20})"),
    shape(1, &[I32], "", "call i32 @llvm.amdgcn.mul.{u24,i24}(i32 {i32}, i32 {i32?})"),
    shape(1, &[I32], "gfx8-insts", "call i32 @llvm.amdgcn.perm(i32 {i32?}, i32 {i32?}, i32 {84148480,117834498,202113025,66051})"),
    shape(1, &[I32], "dot7-insts", "call i32 @llvm.amdgcn.udot4(i32 {i32}, i32 {i32?}, i32 {i32?}, i1 false)"),
    shape(1, &[I32], "", "%.a = zext i32 {i32} to i64; %.b = zext i32 {i32?} to i64; %.product = mul i64 %.a, %.b; %.high = lshr i64 %.product, 32; trunc i64 %.high to i32"),
    shape(1, &[I32], "", "%.a = sext i32 {i32} to i64; %.b = sext i32 {i32?} to i64; %.product = mul i64 %.a, %.b; %.high = lshr i64 %.product, 32; trunc i64 %.high to i32"),
    shape(1, &[I32], "", "%.a = zext i32 {i32} to i64; %.b = zext i32 {i32} to i64; %.product = mul i64 %.a, %.b; %.top = lshr i64 %.product, 32; %.high = trunc i64 %.top to i32; %.same = or i32 {=0}, {hidden 0}; %.low = mul i32 %.same, {=1}; xor i32 %.high, %.low"),
    shape(1, &[I32], "", "{udiv,urem,sdiv} i32 {i32}, {3,7,10,1000}"),

    // 64 bits.
    shape(4, &[I32], "", "%.high = lshr i64 {i64}, {32,32,0,5,40}; trunc i64 %.high to i32"),
    shape(4, &[I64], "", "{zext,sext} i32 {i32?} to i64"),
    shape(3, &[I64], "", "%.wide = zext i32 {i32} to i64; shl i64 %.wide, 32"),
    shape(3, &[I64], "", "%.low = zext i32 {i32?} to i64; %.wide = zext i32 {i32?} to i64; %.high = shl i64 %.wide, 32; or i64 %.high, %.low"),
    shape(3, &[I64], "", "%.index = {zext,sext} i32 {i32} to i64; %.scaled = shl i64 %.index, {0..6}; add i64 {i64?}, %.scaled"),
    shape(2, &[I64], "", "%.a = zext i32 {i32} to i64; %.b = zext i32 {i32?} to i64; mul i64 %.a, %.b"),
    shape(2, &[I64], "", "bitcast double {f64} to i64"),
    shape(1, &[V8I64], "", "{and,or,xor,add} $T {$t}, {const $t}"),

    // Bytes and halves.
    shape(5, &[I32], "", "{shl,lshr,ashr} i32 {new i32}, {8,16,16,24}"),
    shape(3, &[I32], "", "and i32 {new i32}, {255,65535,65280,-65536}"),
    shape(4, &[I32], "", "{zext,zext,sext} i16 {i16} to i32"),
    shape(2, &[I16, I32], "", "{zext,sext} i8 {i8} to $T"),
    shape(3, &[I8, I16], "", "%.down = lshr i32 {i32}, {0,8,16,24}; trunc i32 %.down to $T"),
    shape(3, &[I16], "", "{shl,lshr,ashr} i16 {new i16}, 8"),
    shape(2, &[I16], "", "bitcast half {f16} to i16"),
    shape(3, &[I32], "", "bitcast float {f32} to i32"),
    shape(4, &[I32], "", "bitcast <2 x half> {v2f16} to i32"),
    shape(3, &[I32], "", "bitcast <2 x i16> {v2i16} to i32"),
    shape(1, &[I32], "", "bitcast <4 x i8> {v4i8} to i32"),
    shape(5, &[I32], "", "%.word = bitcast <2 x half> {new v2f16} to i32; {shl,shl,lshr,ashr} i32 %.word, {hidden 8,16,16,24}"),
    shape(5, &[I32], "", "%.word = bitcast <2 x half> {new v2f16} to i32; %.made = {add,sub,mul} i16 {i16}, {i16}; %.placed = {shl,shl,shl,lshr} i16 %.made, 8; %.part = zext i16 %.placed to i32; {or,or,or,xor,add} i32 %.word, %.part"),
    shape(2, &[I32], "", "%.low = zext i16 {i16} to i32; %.wide = zext i16 {i16?} to i32; %.high = shl i32 %.wide, 16; or i32 %.high, %.low"),
    shape(4, &[F32, V2I16, V2F16, V4I8], "", "bitcast i32 {i32?} to $T"),
    shape(8, &[V2I16, V2F16, V2F32], "", "%.one = insertelement $T poison, $E {$e?}, i32 0; insertelement $T %.one, $E {$e?}, i32 1"),
    shape(2, &[V2I16, V2F16, V2F32, V4I8, V4F32], "", "insertelement $T {$t?}, $E {$e}, i32 {0,1}"),
    shape(3, &[V2I16, V2F16, V2F32], "", "shufflevector $T {$t}, $T {$t?}, <2 x i32> <i32 {0..3}, i32 {0..3}>"),
    shape(4, &[V4I8], "", "shufflevector $T {$t}, $T {$t?}, <4 x i32> <i32 {0..7}, i32 {0..7}, i32 {0..7}, i32 {0..7}>"),
    shape(2, &[V4F32], "", "shufflevector $T {$t}, $T poison, <4 x i32> <i32 {0,1}, i32 {0,1}, i32 {0..3}, i32 {0..3}>"),
    shape(3, &[I8], "", "extractelement <4 x i8> {v4i8}, i32 {0..3}"),
    shape(3, &[I16, F16, F32], "", "extractelement <2 x $T> {v2$t}, i32 {0,1}"),
];
