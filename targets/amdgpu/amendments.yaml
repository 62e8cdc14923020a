# What LLVM's tables leave out or get wrong.
format: 1
amendments:
  # ---- Opcodes that LLVM encodes for CPUs which don't have them, and reads back under the same mnemonic.
  - {opcodes: ["V_{MAC,MAD,MADAK,MADMK}_F32{,_e32,_e64}"], needs: [mad-mac-f32-insts]}
  - {opcodes: ["V_*_sdwa"], needs: [sdwa]}
  - {opcodes: ["V_*_F64_dpp"], needs: [dpp-64bit]}
  - {opcodes: ["V_{WMMA,SWMMAC}_*_w64_*"], needs: [-gfx1250-insts]}
  - {opcodes: ["*_agpr"], needs: [gfx90a-insts]}
  - {opcodes: ["BUFFER_*_TFE_*"], needs: [-gfx90a-insts]}
  - {opcodes: ["S_*_SGPR_IMM*"], needs: [gfx9-insts]}
  - {opcodes: ["SCRATCH_*_ST"], needs: [-flat-segment-offset-bug]}
  # It shares its name in LLVM's encoding tables with the older V_INTERP_P2_F32.
  - {opcodes: [V_INTERP_P2_F32_inreg], needs: [gfx11-insts]}

  # ---- Opcodes that instruction selection gives in the encoding of one generation.
  - {opcodes: ["S_*_IMM_ci"], needs: [ci-insts, -gfx8-insts]}
  - {opcodes: [V_MOV_B32_dpp8_gfx10], needs: [gfx10-insts, -gfx11-insts]}
  - {opcodes: [V_MOV_B32_dpp8_gfx11], needs: [gfx11-insts, -gfx12-insts]}
  - {opcodes: [V_MOV_B32_dpp8_gfx12], needs: [gfx12-insts]}

  # ---- Opcodes that no other is turned into.
  - {opcodes: ["V_FMA{AK,MK}_F32"], when: [-gfx10-insts, -gfx940-insts], flags: [never_created]}
  # With this erratum the result may not overlap a source, which only the forms for gfx11 say.
  - {opcodes: ["V_MAD_{U64_U32,I64_I32}_e64"], when: [mad-intra-fwd-bug], flags: [never_created]}
  - {opcodes: ["V_MAD_{U64_U32,I64_I32}_gfx11_e64"], when: [-mad-intra-fwd-bug], flags: [never_created]}
  - {opcodes: ["AV_MOV_*"], when: [-mai-insts], flags: [never_created]}
  - {opcodes: [V_ACCVGPR_MOV_B32], needs: [gfx90a-insts]}
  - {opcodes: ["V_MOV_B64_e{32,64}", "V_MOV_B{16_t16_e32,32_e64}", V_ACCVGPR_MOV_B32, V_CNDMASK_B64_PSEUDO, S_MOVK_I32],
     flags: [never_created]}
  - {opcodes: ["V_MOV_B16_t16_e64"], when: [-real-true16], flags: [never_created]}
  - {opcodes: ["*_D16_HI*", V_SUB_I32_e64], when: [-gfx9-insts], flags: [never_created]}
  - {opcodes: [V_MOV_B32_dpp], when: [-dpp], flags: [never_created]}
  - {opcodes: [V_FMA_MIX_F32], when: [-fma-mix-insts], flags: [never_created]}
  - {opcodes: [V_DOT4_I32_I8, V_DOT8_I32_I4], when: [-dot1-insts], flags: [never_created]}
  # These reach only the first 128 registers, which is for the register allocator to know.
  - {opcodes: ["V_*_{t16,fake16}_e32", "V_FMA{AK,MK}_F16_{t16,fake16}"], flags: [never_created]}
  # Their short forms write other registers than their long ones.
  - {opcodes: ["V_CMP{X,SX}_*"], flags: [never_created]}

  # ---- Sources under other names.
  - {opcodes: ["{V,S}_{FMA,MAD}AK_F32"], operands: {3: {name: src2, type: f32}}}
  - {opcodes: ["V_{FMA,MAD}AK_F16*"], operands: {3: {name: src2, type: f16}}}
  - {opcodes: [V_FMAAK_F64], operands: {3: {name: src2}}}
  - {opcodes: ["{V,S}_{FMA,MAD}MK_F32"], operands: {2: {name: src1, type: f32}, 3: {name: src2}}}
  - {opcodes: ["V_{FMA,MAD}MK_F16*"], operands: {2: {name: src1, type: f16}, 3: {name: src2}}}
  - {opcodes: [V_FMAMK_F64], operands: {2: {name: src1}, 3: {name: src2}}}
  - {opcodes: ["S_SETREG_B32*"], operands: {0: {name: src0}}}
  - {opcodes: ["S_SETREG_IMM32_B32*"], operands: {0: {name: src0, takes: embedded, type: i32}}}
  - {opcodes: [S_MOVK_I32], operands: {1: {name: src0}}}
  - {opcodes: [S_MOV_B64_IMM_PSEUDO], operands: {1: {takes: constant, type: i64}}}
  - {opcodes: [S_MOV_B64_IMM_PSEUDO, V_MOV_B64_PSEUDO], flags: [any_constant]}
  - {opcodes: ["V_S_*_F16_e64"], operands: {2: {takes: literal}}}
  # LLVM's disassembler reads an inline constant here as another number.
  - {opcodes: ["V_FMAC_*_e64_dpp"], operands: {5: {takes: register}}}

  # ---- Lane masks that may be constants. LLVM gives them 32 bits on every wave.
  - {opcodes: [SI_DEMOTE_I1, "SI_KILL_I1_*"], operands: {0: {takes: lane_mask}}}

  # ---- LLVM calls these commutable, or once did.
  - {opcodes: ["V_*_{dpp,sdwa}", "V_INTERP_*", V_PK_MOV_B32, "S_{ADDK,MULK}_I32"], clear: [symmetric]}
  - {opcodes: ["V_CMPX_{LE,GE}_U32_*"], clear: [symmetric]}
  # Of -0 and +0, the one that comes first drops out.
  - {opcodes: ["V_MED3_F*"], clear: [symmetric]}

  # ---- Encoding rules.
  - {opcodes: ["V_{LSHL,LSHR,ASHR}{,REV}_{B,I}64*"], flags: [one_bus_slot]}
  - {opcodes: [V_MOV_B64_PSEUDO], flags: [short]}
  - {opcodes: [V_WRITELANE_B32], flags: [free_index]}
  - {opcodes: ["V_DIV_SCALE_*"], flags: [repeated_source]}
  - {opcodes: ["V_{FMA,MAD}_MIX*"], flags: [mixed_precision]}
  - {opcodes: ["V_ACCVGPR_{READ,WRITE}_B32_e64"], clear: [matrix]}
  - {opcodes: ["V_{ADD_U32,ADD_CO_U32,OR_B32,AND_B32}_e{32,64}", "S_ADD_{I32,U32}"], when: [llvm-22], flags: [frame_arithmetic]}
  - {opcodes: ["DS_{READ,WRITE}_{B,U,I}{8,16,32,64,96,128}{,_gfx9}"], flags: [byte_offset]}
  - {opcodes: ["S_ENDPGM*"], flags: [ends_program]}

  # ---- Accesses that a later pass joins in pairs. Before gfx9, an add for their base would need a carry.
  - {opcodes: ["DS_{READ,WRITE}_B{32,64}_gfx9"], flags: [pairs_up]}
  - {opcodes: ["DS_{READ,WRITE}2_B{32,64}_gfx9"], flags: [paired]}

  # ---- 16-bit sources that op_sel can take from the high half of a register.
  - opcodes: ["V_{FMA,MAD,DIV_FIXUP}_F16_gfx9_e64", "V_MAD_{U,I}16_gfx9_e64", "V_{MIN3,MAX3,MED3}_{F,I,U}16_e64",
              V_PACK_B32_F16_e64]
    when: [gfx9-insts, -gfx11-insts]
    flags: [selects_halves]

  # ---- Lanes and exec.
  # Shuffles, and access to single lanes.
  - opcodes: ["V_*_dpp", "V_*_dpp8_*", "V_*_DPP_PSEUDO", "V_READ{,FIRST}LANE_B32", V_WRITELANE_B32, "V_PERMLANE*", "V_SET_INACTIVE_*",
              "DS_{PERMUTE,BPERMUTE,SWIZZLE}_*", "WAVE_REDUCE_*", SI_SPILL_S32_TO_VGPR, SI_RESTORE_S32_FROM_VGPR, WWM_COPY]
    flags: [cross_lane]
  # A matrix is spread over the whole wave, and so are the scales of its blocks.
  - {opcodes: ["V_{MFMA,SMFMAC,WMMA,SWMMAC}_*", "V_CVT_SCALE_PK*"], flags: [cross_lane]}
  # Transposing loads give a lane what other lanes' addresses point to.
  - {opcodes: ["DS_READ_B*_TR_*", "{DS,GLOBAL}_LOAD_TR*"], flags: [cross_lane]}
  # These work on quads: parameters are spread over four lanes, and derivatives are differences between them.
  - opcodes: ["V_INTERP_*", "{LDS,DS}_{PARAM,DIRECT}_LOAD", "IMAGE_{SAMPLE,GATHER4,GET_LOD}*"]
    except: ["IMAGE_{SAMPLE,GATHER4}{,_C}_{L,LZ}_*", "IMAGE_SAMPLE{,_C}_{D,CD}_*"]
    flags: [cross_lane]
  # These act once for the wave, on one lane's data or on the number of active lanes.
  - {opcodes: ["DS_{APPEND,CONSUME,ORDERED_COUNT}", "DS_GWS_*", "DS_{ADD,SUB}_GS_REG_RTN", "GLOBAL_ATOMIC_ORDERED_*"], flags: [cross_lane]}
  # On the safe side: the stacks of all lanes are interleaved in one block of memory.
  - {opcodes: ["DS_BVH_STACK_*"], flags: [cross_lane]}
  - {opcodes: ["SI_{IF,ELSE,LOOP,END_CF}"], flags: [structured_exec]}
  - {opcodes: ["SI_{ELSE,END_CF}"], flags: [rejoins_lanes]}
  - {opcodes: ["SI_KILL_F32_*"], flags: [kills_lanes]}
  - {opcodes: ["V_CMP_*_e{32,64}"], flags: [masks_result]}
  # Whole-wave and whole-quad mode. Samples without a level or gradients need the latter for their derivatives, and
  # a shader's outputs may ask for it.
  - opcodes: [WQM, SOFT_WQM, "STRICT_W{W,Q}M", "V_SET_INACTIVE_*", "{LDS,DS}_{PARAM,DIRECT}_LOAD", SI_RETURN_TO_EPILOG,
              "IMAGE_{SAMPLE,GATHER4,GET_LOD}*"]
    except: ["IMAGE_{SAMPLE,GATHER4}{,_C}_{L,LZ}_*", "IMAGE_SAMPLE{,_C}_{D,CD}_*"]
    flags: [widens_exec]
  # The two targets of dual-source blending trade values between the lanes of a quad.
  - {opcodes: ["EXP{,_ROW}{,_DONE}"], if_operand: {position: 0, values: [21, 22]}, flags: [widens_exec]}
  # A row's permutation has its fetch-inactive bit among the modifiers of its first source.
  - {opcodes: ["V_PERMLANE{,X}16{,_VAR}_B32_e64"], if_operand: {position: 1, values: [4]}, flags: [fetches_inactive]}
  - {opcodes: [V_PERMLANE64_B32, "V_PERMLANE_{BCAST,UP,DOWN,XOR}_B32_e64"], flags: [fetches_inactive]}
  # A later pass reads meaning into which register these name.
  - opcodes: [WQM, SOFT_WQM, "STRICT_W{W,Q}M", "{V,S}_MOVREL*", "V_MOV_B32_indirect_*", "{V,S}_INDIRECT_REG_*",
              "SI_INDIRECT_*", "V_SWAP*", "SI_{CALL,TCRETURN,CS_CHAIN}*", "SI_SPILL_*", SI_PC_ADD_REL_OFFSET, "S_*_term",
              "SI_KILL_F32_*", SI_INIT_EXEC_FROM_INPUT]
    except: ["V_INDIRECT_REG_WRITE_MOVREL_*"]
    flags: [fixed_operands]
  # M0 takes the bus. GlobalISel gives these a scalar constant all the same, and counts on the fold to make it inline.
  - {opcodes: ["V_INDIRECT_REG_WRITE_MOVREL_*"], flags: [inline_only]}

  # ---- 16-bit results that clear bits 31 to 16.
  - opcodes: ["V_CVT_F16_{F32,U16,I16}_e{32,64}", "V_CVT_{U16,I16}_F16_e{32,64}",
              "V_{RCP,RSQ,SQRT,LOG,EXP,SIN,COS,FLOOR,CEIL,TRUNC,RNDNE,FRACT,FREXP_MANT,LDEXP}_F16_e{32,64}",
              "V_{LSHLREV_B,LSHRREV_B,ASHRREV_I}16_e{32,64}", "V_{ADD,SUB,SUBREV}_{U,F}16_e{32,64}",
              "V_MUL_{LO_U,F}16_e{32,64}", "V_{MIN,MAX}_{F,U,I}16_e{32,64}"]
    when: [gfx8-insts, -gfx10-insts]
    flags: [zeroes_high_half]
  - opcodes: ["V_MAD_{F,U,I}16_e64", "V_{FMA,DIV_FIXUP}_F16_e64"]
    when: [gfx8-insts, -gfx10-insts]
    flags: [zeroes_high_half]
  - opcodes: ["V_MAC_F16_e{32,64}", "V_MAD{AK,MK}_F16"]
    when: [gfx8-insts, -gfx9-insts]
    flags: [zeroes_high_half]

  # ---- Float sources whose neg and abs may stand in for an xor or an and of the sign bit.
  - opcodes: ["V_{ADD,SUB,SUBREV,MUL,FMA,FMAC,MAD,MAC,MIN,MAX,MIN3,MAX3,MED3,LDEXP,DIV_FIXUP,DIV_FMAS}_F{32,64}{,_pseudo}_e64",
              "V_{RCP,RSQ,SQRT,LOG,EXP,SIN,COS,FLOOR,CEIL,TRUNC,RNDNE,FRACT,FREXP_MANT,FREXP_EXP_I32}_F{32,64}_e64",
              "V_CVT_{I32,U32,F16,F32,F64}_F{32,64}_e64", "V_CMP_*_F{32,64}_e64", V_CNDMASK_B32_e64]
    flags: [sign_modifiers]

  - {opcodes: [V_PACK_B32_F16_e64], flags: [packs_halves]}

  # ---- Float results that the mode doesn't flush.
  - {opcodes: ["V_{MIN,MAX,MIN3,MAX3,MED3}_F*"], when: [-gfx9-insts], flags: [passes_denormals]}

  # ---- Float results that need no canonicalizing.
  - opcodes: ["V_{ADD,SUB,SUBREV,MUL,FMA,FMAC,LDEXP}_F{32,64}{,_pseudo}_e{32,64}", "V_CVT_F{32,64}_{I,U}32_e{32,64}"]
    flags: [canonical_result]
