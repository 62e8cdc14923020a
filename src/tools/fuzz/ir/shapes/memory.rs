//! Local memory, the stack, globals, calls and assembly. A lane reads only what nobody writes, or what it has written.

use super::Type::*;
use super::{Shape, shape};

#[rustfmt::skip]
pub(super) const SHAPES: &[Shape] = &[
    shape(1, &[I32, F32, I16, I64], "", "%.index = and i32 {i32?}, 7; %.at = getelementptr inbounds $T, ptr addrspace(4) %table, i32 %.index; load $T, ptr addrspace(4) %.at, align 4"),
    shape(1, &[I32, F16, I8, F64], "divergent", "%.index = and i32 {i32?}, 7; %.at = getelementptr inbounds $T, ptr addrspace(1) %own, i32 %.index; load $T, ptr addrspace(1) %.at"),
    shape(1, &[I32], "", "%.index = and i32 {i32?}, 127; %.at = getelementptr inbounds i32, ptr addrspace(4) @constants, i32 %.index; %.further = getelementptr inbounds i32, ptr addrspace(4) %.at, i32 {0..128}; load i32, ptr addrspace(4) %.further"),
    shape(1, &[I32], "", "%.address = ptrtoint ptr addrspace(1) @variables to i32; {add,xor,and} i32 %.address, {i32}"),
    shape(1, &[I32], "divergent", "%.at = getelementptr i8, ptr addrspace(1) %own, i32 4092; atomicrmw {add,or,umax} ptr addrspace(1) %.at, i32 {i32?} syncscope(\"agent\") monotonic"),

    // Local memory. An offset has 16 bits, and the largest of these need them all.
    shape(4, &[I32, F32], "kernel divergent", "%.own = and i32 %id, 255; %.index = add nuw nsw i32 %.own, {0,1,64,256}; %.at = getelementptr inbounds i32, ptr addrspace(3) $tile, i32 %.index; store volatile $T {$t?}, ptr addrspace(3) %.at; load volatile $T, ptr addrspace(3) %.at"),
    shape(4, &[I32, F32], "kernel divergent", "%.first = getelementptr inbounds i32, ptr addrspace(3) $tile, i32 %id; store $T {$t}, ptr addrspace(3) %.first; %.index = add nuw nsw i32 %id, {0..$words}; %.at = getelementptr inbounds nuw i32, ptr addrspace(3) @dynamic, i32 %.index; load $T, ptr addrspace(3) %.at"),
    shape(2, &[I32], "kernel divergent", "%.index = add nuw nsw i32 %id, {hidden 0..$words}; %.at = getelementptr inbounds nuw i32, ptr addrspace(3) @dynamic, i32 %.index; %.next = getelementptr inbounds nuw i32, ptr addrspace(3) %.at, i32 {1,2,64}; %.one = load i32, ptr addrspace(3) %.at; %.other = load i32, ptr addrspace(3) %.next; xor i32 %.one, %.other"),

    // The stack. Volatile accesses keep the objects from becoming registers.
    shape(2, &[I32, F32, I16], "divergent", "%.index = and i32 {i32?}, 7; %.base = getelementptr inbounds i32, ptr addrspace(5) %{small,large}, i32 %.index; %.at = getelementptr inbounds i32, ptr addrspace(5) %.base, i32 {0..8}; store volatile $T {$t?}, ptr addrspace(5) %.at; load volatile $T, ptr addrspace(5) %.at"),
    shape(1, &[I32, I64], "divergent", "%.at = getelementptr inbounds i32, ptr addrspace(5) %large, i32 {0,2,16,1000,1100}; store volatile $T {$t?}, ptr addrspace(5) %.at, align 4; load volatile $T, ptr addrspace(5) %.at, align 4"),
    shape(1, &[I32], "divergent", "%.far = getelementptr inbounds i32, ptr addrspace(5) %large, i32 {0,1,32,1100}; %.at = select i1 {i1}, ptr addrspace(5) %small, ptr addrspace(5) %.far; store volatile i32 {i32?}, ptr addrspace(5) %.at; load volatile i32, ptr addrspace(5) %.at"),

    shape(1, &[I32], "!graphics divergent", "call i32 @callee(i32 {i32?}, float {f32?})"),
    shape(1, &[I32], "graphics divergent", "call amdgpu_gfx i32 @graphics_callee(i32 {i32?}, float {f32?})"),
    shape(1, &[I32, F32], "divergent", "call $T asm \"v_not_b32 $0, $1\", \"=v,v\"($T {$t?})"),
    shape(1, &[], "", "call void asm sideeffect \"s_nop 0\", \"v\"(i32 {i32?})"),
];
