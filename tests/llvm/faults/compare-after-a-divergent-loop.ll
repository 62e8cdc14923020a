; -mcpu=gfx942 -O3
; blames: machine-cse
; ends as: s_and_b64 s[4:5], vcc, exec
;
; %outside has a bit for each lane. llc reuses %inside, which only has those of the lanes that made the last trip.

target triple = "amdgcn-amd-amdhsa"

define i64 @fault(ptr addrspace(1) %p) {
entry:
  br label %outer
outer:
  %round = phi i32 [ 0, %entry ], [ 1, %after ]
  %was.small = phi i1 [ false, %entry ], [ %outside, %after ]
  br label %loop
loop:
  %trip = phi i32 [ 0, %outer ], [ %next, %loop ]
  %x = load volatile i32, ptr addrspace(1) %p
  %inside = icmp ult i32 %x, 5
  %shown = sext i1 %inside to i32
  %at = getelementptr i32, ptr addrspace(1) %p, i32 1
  store volatile i32 %shown, ptr addrspace(1) %at
  %next = add i32 %trip, 1
  %last = and i32 %x, 3
  %is.last = icmp uge i32 %trip, %last
  br i1 %is.last, label %after, label %loop
after:
  %outside = icmp ule i32 %x, 4
  %is.done = icmp eq i32 %round, 1
  br i1 %is.done, label %exit, label %outer
exit:
  %mask = call i64 @llvm.amdgcn.ballot(i1 %was.small)
  ret i64 %mask
}
