# Valid machine IR that the passes of LLVM after the fold mishandle, and what the fold does about it.
# docs/internals/later-passes.md gives the keys. Each `test` is in crates/llvm/tests/later-passes/, and compiles to the end.
format: 1
later_passes:
  - name: sdwa-result-in-or-or-shift
    pass: si-peephole-sdwa
    reason: >-
      It takes the bits that an SDWA result does not select for zeros, though they may be preserved ones. So it drops an
      or with such a result, and takes a shift to the left for done.
    test: packed-halves-then-or.cl
    remedy: copy
    opcodes: ["V_*_sdwa"]
    readers: ["V_OR_B32_e{32,64}", "V_LSHLREV_B{16,32}_e{32,64}"]

  - name: signed-byte-of-16-bits
    pass: si-peephole-sdwa
    reason: >-
      It takes a 16-bit arithmetic shift by 8 for a byte that is sign-extended to 32 bits, though the shift clears the
      high half. That shows once the fold has removed the mask between the shift and a 32-bit reader.
    test: signed-byte-of-16-bits.ll
    remedy: copy
    opcodes: ["V_ASHRREV_I16_e{32,64}"]
    readers: ["V_*_{B,I,U,F}32_e{32,64}", "V_MUL*_{I,U}24_e{32,64}", "V_CVT_F32_UBYTE*_e{32,64}"]

  - name: signed-field-as-a-float
    pass: si-peephole-sdwa
    reason: >-
      It merges a sign-extended byte or half into a float source, which has no bit for the extension. That shows once the
      fold has found the field's place to be a constant.
    test: signed-field-as-a-float.ll
    when: [sdwa]
    remedy: copy
    opcodes: ["V_ASHR{,REV}_I32_e{32,64}", "V_ASHRREV_I16_e{32,64}", V_BFE_I32_e64]
    readers: ["V_*_F{16,32}_e{32,64}"]

  - name: wide-input-of-a-half
    pass: detect-dead-lanes
    reason: >-
      With true16, instruction selection names a whole register where a tuple takes 16 bits. If the fold has made a copy
      of that register's definition, the pass follows the wrong lanes through it, and finds the value undefined.
    test: copy-into-a-half.ll
    when: [real-true16]
    remedy: name_low_half

  - name: high-half-of-a-copied-scalar
    pass: machine-cp
    reason: >-
      It lets a copy of the high half of a VGPR read the scalar that the VGPR was copied from. No instruction can name
      the high half of a scalar, so llc crashes when it expands that copy.
    test: high-half-of-a-copied-scalar.ll
    when: [real-true16]
    remedy: move_for_copy

  - name: access-after-exports
    pass: postmisched
    reason: >-
      To cluster exports, it drops the edges that order them against other accesses to memory. Across two exports in a
      row, that also loses the order of the accesses before and after them. Any other schedule may show this.
    test: stores-around-two-exports.ll
    remedy: fence_exports
    opcodes: ["EXP{,_ROW}{,_DONE}"]

  - name: shift-of-an-invariant
    pass: si-peephole-sdwa
    reason: >-
      It merges a shift by whole bytes into the definition of its source, also out of a loop, and leaves the kill flags
      of the shift's result. The shift is still in the loop if only the fold has found its count to be a constant.
    test: byte-shift-of-an-invariant.ll
    remedy: drop_kill_flags
    opcodes: ["V_LSHLREV_B{16,32}_e{32,64}"]

  - name: dpp8-of-an-invariant
    pass: early-machinelicm
    reason: >-
      These opcodes are not marked as convergent, so it hoists one out of a loop, to where other lanes are active. The
      source may be invariant only because the fold has found it to be a constant.
    test: dpp8-of-an-invariant.ll
    remedy: read_exec
    opcodes: ["V_MOV_B32_dpp8_gfx*"]

  - name: whole-wave-value-in-a-phi
    pass: register-coalescer
    reason: >-
      It joins a PHI with an input that si-wqm then computes in strict whole-wave or whole-quad mode. That overwrites
      the lanes that came to the PHI another way. The register is also reserved, and so is live into no block, which
      lets machinelicm hoist the write of the PHI's next value out of a loop.
    test: whole-quad-value-into-a-loop.ll
    remedy: move_into_phi
    opcodes: ["STRICT_W{W,Q}M", "V_SET_INACTIVE_*", "EXP{,_ROW}{,_DONE}"]

  - name: strict-mode-of-an-accumulator
    pass: si-wqm
    reason: >-
      It turns these into a move that cannot read an accumulator. They ask for no class, so the coalescer has by then
      allowed one for a source that nothing else needs in a VGPR.
    test: strict-mode-of-a-copy.ll
    when: [mai-insts]
    remedy: move_out_of_accumulator
    opcodes: ["STRICT_W{W,Q}M"]

  - name: accumulator-write-in-a-phi
    pass: amdgpu-pre-ra-optimizations
    reason: >-
      It lets a copy of an accumulator read the VGPR that some write of that accumulator has read. After coalescing,
      that need not be the write whose value the copy gets.
    test: accumulator-write-in-a-phi.mir
    when: [mai-insts, -gfx90a-insts]
    remedy: copy_for_move
    opcodes: [V_ACCVGPR_WRITE_B32_e64]

  - name: exec-copy-in-phi
    pass: si-optimize-exec-masking-pre-ra
    reason: >-
      It puts exec in the place of a register that copies exec and has one use. After coalescing, that register may have
      other definitions too, which then write exec.
    test: exec-copy-round-a-loop.cl
    remedy: move_exec

  - name: masked-compare-after-loop
    pass: machine-cse
    reason: >-
      It takes a compare whose only readers are ands with exec to be independent of exec, and merges it with one inside
      an earlier loop. That one has the bits of only those lanes that made the last trip.
    test: ballot-after-divergent-loop.ll
    remedy: copy
    opcodes: ["V_CMP_*_e64"]
    readers: ["S_AND_B{32,64}"]
    only: masked_after_divergent_loop

  - name: class-test-under-another-exec
    pass: early-machinelicm
    reason: >-
      It takes a class test for no compare, and so for independent of exec, and hoists it out of a loop that lanes leave
      at different times. Its mask then has bits outside exec. machine-sink and machine-cse believe the same.
    test: ballot-of-a-class-test-in-a-loop.ll
    remedy: keep_and_with_exec
    opcodes: ["V_CMP_CLASS_*"]

  - name: short-compare
    pass: si-optimize-exec-masking
    reason: >-
      To turn the compare before a branch into a V_CMPX, it asks for the compare's result operand. The short form has
      none, and it crashes.
    test: wide-literal-compare-before-if.cl
    when: [gfx10-3-insts]
    remedy: never_create
    opcodes: ["V_CMP_*_e32"]

  - name: part-of-a-move
    pass: si-shrink-instructions
    reason: >-
      It folds the constant of a move into an operand that reads only a subregister of it, and so gives the low half for
      the high one.
    test: high-half-of-a-move-that-stays.mir
    remedy: copy
    opcodes: [S_MOV_B64, S_MOV_B64_IMM_PSEUDO, V_MOV_B64_PSEUDO, "V_MOV_B64_e{32,64}", AV_MOV_B64_IMM_PSEUDO]
    readers: ["V_*_e{32,64}"]
    only: high_part

  - name: vcc-beside-float-kill
    pass: si-wqm
    reason: >-
      It lowers a float kill to instructions that read VCC, and does not update the live range of VCC. That range exists
      once the scheduler has moved an instruction that names VCC. The plain kill that avoids this writes SCC, which the
      remedy saves where it is live.
    test: kill-beside-a-uniform-branch.ll
    remedy: compare_before_kill
    opcodes: [SI_KILL_F32_COND_IMM_TERMINATOR]

  - name: short-entry-before-whole-quads
    pass: si-optimize-exec-masking-pre-ra
    reason: >-
      It puts exec in the place of a copy of exec that has one use and is among the last ten instructions of its block,
      even if exec is written in between. si-wqm saves the live lanes in such a copy, at the start of the entry block.
    test: whole-quads-in-a-short-entry.ll
    remedy: pad_entry
    opcodes: [WAVE_BARRIER]

  - name: debug-values-at-mode-switch
    pass: si-wqm
    reason: >-
      Where it switches to another mode or splits a block, it asks for the slot index of the next instruction, and
      crashes if two debug values stand there. Removing any instruction can bring two together.
    test: debug-values-in-whole-wave-code.mir
    remedy: drop_debug_values
    opcodes: [SI_DEMOTE_I1]

  - name: lane-read-as-break-mask
    pass: si-lower-control-flow
    reason: >-
      It takes any mask that a vector instruction of the same block gives to have no bits outside exec, and so leaves
      out the and with exec. The end of the loop then turns on lanes that never entered it.
    test: break-mask-from-a-lane-read.ll
    remedy: copy
    opcodes: ["V_READ{FIRST,}LANE_B32", "V_S_*", SI_RESTORE_S32_FROM_VGPR]
    readers: [SI_IF_BREAK]

  - name: masked-branch-condition
    pass: si-lower-control-flow
    reason: >-
      It merges its own and with exec with the one that gives the condition, and leaves the erased instruction on the
      list of those that end the other source's life.
    test: branch-on-a-masked-condition.ll
    remedy: copy
    opcodes: ["S_AND_B{32,64}"]
    readers: [SI_IF, SI_IF_BREAK]
    only: of_exec

  - name: carry-in-a-tuple
    pass: machine-scheduler
    reason: >-
      It pulls a copy of VCC, SCC or M0 up to their writer, after it has marked which write of a tuple comes first. If
      the copy has been coalesced into that tuple, the write so marked makes the copy's part undefined.
    test: two-ballots-in-one-store.ll
    remedy: move_into_tuple

  - name: pair-at-an-odd-register
    pass: machine-cp
    reason: >-
      It lets a move of a pair write straight into a tuple, also at an odd register, where the move then has no
      encoding. si-load-store-opt makes such a tuple when it merges a store of a word with one of a pair.
    test: pair-stored-after-a-word.ll
    when: [gfx90a-insts]
    remedy: split_move
    opcodes: [V_MOV_B64_PSEUDO, "V_MOV_B64_e{32,64}", AV_MOV_B64_IMM_PSEUDO]

  - name: debug-value-of-a-part
    pass: register-coalescer
    reason: >-
      A debug value of a subregister makes it track the parts of that register apart. It loses track of them where it
      rematerializes a move, or where a part of a tuple is dead. Instruction selection makes no such debug value.
    test: debug-value-of-a-part-of-a-move.mir
    remedy: whole_debug_values
    opcodes: [S_MOV_B64, S_MOV_B64_IMM_PSEUDO, V_MOV_B64_PSEUDO, "V_MOV_B64_e{32,64}", AV_MOV_B64_IMM_PSEUDO]

  # The measurements behind these three are in LLVM's pull request 216835.
  - name: dpp-into-subtrahend
    pass: gcn-dpp-combine
    reason: >-
      It commutes the subtract, and merges the move into the reversed opcode. Measured on hardware, DPP permutes the
      other source of a reversed integer subtract.
    test: dpp-into-reversed-subtract.ll
    remedy: copy
    opcodes: &dpp_moves [V_MOV_B32_dpp, V_MOV_B64_dpp, V_MOV_B64_DPP_PSEUDO]
    readers: ["V_SUB{,B,_CO}_U32_e{32,64}", "V_SUB_U16_e{32,64}"]
    operand: src1

  - name: dpp-into-reversed-subtract
    pass: gcn-dpp-combine
    reason: It merges the move into a reversed integer subtract, where DPP permutes the other source.
    test: dpp-into-other-readers.mir
    remedy: copy
    opcodes: *dpp_moves
    readers: ["V_SUB{REV,BREV,REV_CO}_U32_e{32,64}", "V_SUBREV_U16_e{32,64}"]
    operand: src0

  - name: dpp-into-reversed-shift
    pass: gcn-dpp-combine
    reason: It merges the move into a shift's count. Before gfx11, DPP permutes the shifted value instead.
    test: dpp-into-other-readers.mir
    when: [-gfx11-insts]
    remedy: copy
    opcodes: *dpp_moves
    readers: ["V_{LSHL,LSHR}REV_B{16,32}_e{32,64}", "V_ASHRREV_I{16,32}_e{32,64}"]
    operand: src0

  - name: dpp-into-wide-shift
    pass: gcn-dpp-combine
    reason: It merges the move into the count of a 64-bit shift, which has no encoding with DPP.
    test: dpp-into-other-readers.mir
    when: [gfx11-insts]
    remedy: copy
    opcodes: *dpp_moves
    readers: ["V_{LSHL,LSHR}REV_B64*", "V_ASHRREV_I64*"]

  - name: dpp-into-wide-result
    pass: gcn-dpp-combine
    reason: It merges the move into a conversion or a multiply-add with a 64-bit result, which has no encoding with DPP.
    test: dpp-into-wide-result.ll
    remedy: copy
    opcodes: *dpp_moves
    readers: ["V_CVT_F64_{F32,I32,U32}_e{32,64}", "V_CVT_PK_F32_{FP8,BF8}{,_fake16,_t16}_e{32,64}",
              "V_MAD{,_NC}_{U64_U32,I64_I32}_e64", "V_MAD_{U64_U32,I64_I32}_gfx11_e64"]

  - name: dpp-into-a-tuple
    pass: gcn-dpp-combine
    reason: >-
      Of the readers of a tuple, it sees only those of the very piece. If it can merge the move into those and into its
      other readers, it removes the move, and leaves the piece undefined.
    test: dpp-into-a-tuple.ll
    remedy: copy
    opcodes: *dpp_moves
    readers: [REG_SEQUENCE]
    only: of_a_tuple_read_otherwise

  - name: wide-dpp-read-in-pieces
    pass: gcn-dpp-combine
    reason: It splits the move into two and a tuple, and then overlooks the readers of the whole tuple.
    test: dpp-into-a-tuple.ll
    remedy: copy
    opcodes: [V_MOV_B64_dpp, V_MOV_B64_DPP_PSEUDO]
    readers: ["V_*"]
    only: of_a_tuple_read_otherwise

  - name: dpp-into-fp8-dot-product
    pass: gcn-dpp-combine
    reason: It puts the operands of the merged instruction into the wrong places.
    test: dpp-into-fp8.mir
    remedy: copy
    opcodes: *dpp_moves
    readers: ["V_DOT4_F32_{FP8,BF8}_{FP8,BF8}"]

  - name: dpp-beside-a-scalar
    pass: gcn-dpp-combine
    reason: >-
      It merges the move into an instruction whose second source is then a scalar register or a constant. These CPUs take
      only a vector register there. The assembler refuses the instruction, but llc writes it into an object.
    test: dpp-beside-a-scalar.ll
    when: [gfx11-insts, -dpp-src1-sgpr]
    remedy: copy
    opcodes: *dpp_moves
    readers: ["V_*"]
    only: beside_scalar

  - name: dpp-into-24-bit-product
    pass: gcn-dpp-combine
    reason: >-
      It takes a factor of 1 to change nothing, and so leaves all 32 bits of the other factor in the lanes that get the
      move's old value. The product has only 24 of them.
    test: dpp-into-other-readers.mir
    remedy: copy
    opcodes: *dpp_moves
    readers: ["V_MUL_{U32_U,I32_I}24_e{32,64}"]
