# What each CPU can encode. Rules apply in order, each where its features hold.
format: 1
name: amdgpu
default_cpu: generic-hsa
exclusive_features:
  - [wavefrontsize32, wavefrontsize64]
limits:
  - set:
      exec: exec
      carry: vcc
      listed_carry: vcc
      condition: scc
      index: m0
      float_mode: mode
      scratch_resource: private_rsrc_reg
      address_halves: [amdgpu-abs32-lo, amdgpu-abs32-hi]
      whole_wave_move: V_SET_INACTIVE_B32
      high_half_fields: {dst_sel: 5, dst_unused: 2, src0_sel: 6}
      ample_scalars: 80
      ample_vectors: 24
      most_waves: 10
      vector_file: 256
      vector_granule: 4
      caller_saved_scalars: 50
      inline_integers: [-16, 64]
      # 0.5, 1, 2 and 4, and their negatives.
      inline_f16: [0x3800, 0x3C00, 0x4000, 0x4400, 0xB800, 0xBC00, 0xC000, 0xC400]
      inline_f32: [0x3F000000, 0x3F800000, 0x40000000, 0x40800000, 0xBF000000, 0xBF800000, 0xC0000000, 0xC0800000]
      inline_f64: [0x3FE0000000000000, 0x3FF0000000000000, 0x4000000000000000, 0x4010000000000000,
                   0xBFE0000000000000, 0xBFF0000000000000, 0xC000000000000000, 0xC010000000000000]
  - when: [inv-2pi-inline-imm]
    set:
      # The same, and 1 / (2 pi).
      inline_f16: [0x3800, 0x3C00, 0x4000, 0x4400, 0xB800, 0xBC00, 0xC000, 0xC400, 0x3118]
      inline_bf16: [0x3F00, 0x3F80, 0x4000, 0x4080, 0xBF00, 0xBF80, 0xC000, 0xC080, 0x3E22]
      inline_f32: [0x3F000000, 0x3F800000, 0x40000000, 0x40800000, 0xBF000000, 0xBF800000, 0xC0000000, 0xC0800000,
                   0x3E22F983]
      inline_f64: [0x3FE0000000000000, 0x3FF0000000000000, 0x4000000000000000, 0x4010000000000000,
                   0xBFE0000000000000, 0xBFF0000000000000, 0xC000000000000000, 0xC010000000000000,
                   0x3FC45F306DC9C882]

  - {when: [gfx10-insts], set: {constant_bus: 2, "null": sgpr_null}}
  - {when: [gfx10-insts, -wavefrontsize64], set: {wave_size: 32, exec: exec_lo, carry: vcc_lo, mode: 4}}
  - {when: [vgpr-align2], set: {mode: 1, aligned_tuples: true}}
  # Older LLVMs lack that feature.
  - {when: [gfx90a-insts, -llvm-22], set: {mode: 1, aligned_tuples: true}}
  - {when: [gfx1250-insts, -wavefrontsize64], set: {mode: 2}}
  - {when: [gfx1250-insts, wavefrontsize64], set: {mode: 3}}

  - {when: [gfx90a-insts], set: {ample_vectors: 64, most_waves: 8, vector_file: 512, vector_granule: 8}}
  - {when: [gfx10-insts], set: {ample_scalars: 104, ample_vectors: 64, most_waves: 16}}
  - {when: [gfx10-insts], set: {vector_file: 1024, vector_granule: 16}}
  - {when: [gfx10-insts, wavefrontsize64], set: {vector_file: 512, vector_granule: 8}}
  - {when: [allocate1_5xvgprs], set: {vector_file: 1536, vector_granule: 24}}
  - {when: [allocate1_5xvgprs, wavefrontsize64], set: {vector_file: 768, vector_granule: 12}}

  # What the verifier holds fields and physical registers to.
  - set:
      unreserved: {sgpr: 72, vgpr: 63}
      flat_offsets: [[0, 0]]
      buffer_offsets: [[0, 0xFFF]]
      scalar_offsets: [[0, 0xFF]]
      # llc may print these sign-extended.
      local_offsets: [[-0x8000, 0xFFFF]]
      local_pair_offsets: [[-0x80, 0xFF]]
      sdwa_selections: [[0, 6]]
      dpp_controls: [[0, 0xFF], [0x101, 0x10F], [0x111, 0x11F], [0x121, 0x130], [0x134, 0x134], [0x138, 0x138],
                     [0x13C, 0x13C], [0x140, 0x143]]
  - {when: [mai-insts], set: {unreserved: {sgpr: 72, vgpr: 63, agpr: 64}}}
  - {when: [ci-insts], set: {scalar_offsets: [[-0x80000000, 0xFFFFFFFF]]}}
  - {when: [gfx8-insts], set: {scalar_offsets: [[0, 0xFFFFF]]}}
  - {when: [gfx9-insts], set: {scalar_offsets: [[-0x100000, 0xFFFFF]], flat_offsets: [[-0x1000, 0xFFF]]}}
  - when: [gfx90a-insts]
    set:
      dpp_controls: [[0, 0xFF], [0x101, 0x10F], [0x111, 0x11F], [0x121, 0x130], [0x134, 0x134], [0x138, 0x138],
                     [0x13C, 0x13C], [0x140, 0x143], [0x150, 0x15F]]
  - when: [gfx10-insts]
    set:
      dpp_controls: [[0, 0xFF], [0x101, 0x10F], [0x111, 0x11F], [0x121, 0x12F], [0x140, 0x141], [0x150, 0x16F]]
  - {when: [gfx10-insts, -gfx11-insts], set: {flat_offsets: [[-0x800, 0x7FF]]}}
  - when: [gfx12-insts]
    set:
      flat_offsets: [[-0x800000, 0x7FFFFF]]
      buffer_offsets: [[0, 0x7FFFFF]]
      scalar_offsets: [[-0x800000, 0x7FFFFF]]

  # Before gfx7, an offset on a negative base does not work.
  - {when: [ci-insts], set: {byte_offset: 65535}}
  - {when: [vop3-literal], set: {long_literal: true}}
  - {when: [64-bit-literals], set: {wide_literal: true}}
  - {when: [-16-bit-insts], set: {inline_16_bit_floats: false}}
  - {when: [mfma-inline-literal-bug], set: {inline_accumulator: false}}
  - {when: [gfx90a-insts], set: {unified_accumulators: true}}
  - {when: [restricted-soffset], set: {constant_soffset: false}}
  - {when: [sdwa], set: {selects_bytes: true}}
  - {when: [bitop3-insts], set: {truth_table: V_BITOP3_B32_e64}}
  - {when: [-gfx10-insts], set: {dpp_wait_states: 2}}
  - {when: [gfx90a-insts], set: {dot_wait_states: 3, moves_pairs: true}}
  - {when: [sdwa-scalar], set: {sdwa_scalar_sources: true}}
  - {when: [dpp-src1-sgpr], set: {dpp_scalar_src1: true}}
  - {when: [gfx940-insts], set: {dot_op_sel: false}}
  - {when: [gfx11-insts], set: {dot_op_sel: false, dot_inline_pairs: false, splat_fills_both_halves: true}}
  - {when: [gfx1250-insts], set: {packed_32_replicates: true, narrow_only: src_flat_scratch_base_hi}}
