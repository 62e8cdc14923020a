//! Shapes that need a loop of their own. A template has no blocks, so it calls a function that llc inlines.

use super::Type::*;
use super::{Shape, shape};

#[rustfmt::skip]
pub(super) const SHAPES: &[Shape] = &[
    shape(2, &[V2F32], "packed-fp32-ops kernel divergent", "call <2 x float> @sum_of_pairs(<2 x float> {v2f32}, i32 {i32})"),
    shape(1, &[I32], "kernel divergent", "call i32 @sum_of_far_words(i32 %id, i32 {i32})"),
];

/// Two words that start at zero, and that only a pair reads.
const SUM_OF_PAIRS: &str = "define internal <2 x float> @sum_of_pairs(<2 x float> %step, i32 %count) alwaysinline {
entry:
  %last = and i32 %count, 3
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %low = phi float [ 0.0, %entry ], [ %new.low, %loop ]
  %high = phi float [ 0.0, %entry ], [ %new.high, %loop ]
  %half = insertelement <2 x float> poison, float %low, i32 0
  %sum = insertelement <2 x float> %half, float %high, i32 1
  %more = fadd <2 x float> %sum, %step
  %new.low = extractelement <2 x float> %more, i32 0
  %new.high = extractelement <2 x float> %more, i32 1
  %next = add i32 %trip, 1
  %ends = icmp uge i32 %trip, %last
  br i1 %ends, label %exit, label %loop
exit:
  ret <2 x float> %more
}
";

/// So many pairs of words, each a kilobyte from the last, need too many bases to keep them all in registers.
const FAR_PAIRS: usize = 13;

fn sum_of_far_words() -> String {
    let mut text = r#"define internal i32 @sum_of_far_words(i32 %id, i32 %count) alwaysinline {
entry:
  %last = and i32 %count, 3
  %base = getelementptr inbounds nuw i32, ptr addrspace(3) @dynamic, i32 %id
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum0 = phi i32 [ 0, %entry ], [ %total, %loop ]
  call void asm sideeffect "", "~{memory}"()
"#
    .to_owned();
    let words = 2 * FAR_PAIRS;
    for word in 0..words {
        let index = 256 * (1 + word / 2) + 1 + 8 * (word % 2);
        text += &format!("  %at{word} = getelementptr inbounds nuw i32, ptr addrspace(3) %base, i32 {index}\n");
        text += &format!("  %word{word} = load i32, ptr addrspace(3) %at{word}\n");
        text += &format!("  %sum{} = sub i32 %word{word}, %sum{word}\n", word + 1);
    }
    text += &format!("  %total = xor i32 %sum{words}, %trip\n");
    text + "  %next = add i32 %trip, 1
  %ends = icmp uge i32 %trip, %last
  br i1 %ends, label %exit, label %loop
exit:
  ret i32 %total
}
"
}

/// The functions that this code calls.
pub fn definitions_for(code: &str) -> String {
    let mut text = String::new();
    if code.contains("@sum_of_pairs") {
        text += SUM_OF_PAIRS;
    }
    if code.contains("@sum_of_far_words") {
        text += &sum_of_far_words();
    }
    text
}
