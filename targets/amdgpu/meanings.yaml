# What opcodes compute. a, b and c are the sources. `flag` is SCC for a scalar instruction, and a
# lane's bit of the mask for a vector one. Where a pass has to create an opcode it takes the first
# that fits, so the plainest come first.
format: 1
meanings:
  # ---- Moves.
  - opcodes: [S_MOV_B32, S_MOV_B64, S_MOV_B64_IMM_PSEUDO, "V_MOV_B32_e{32,64}", V_MOV_B64_PSEUDO, "V_MOV_B64_e{32,64}",
              "V_MOV_B16_t16_e{64,32}", "V_ACCVGPR_{WRITE,READ}_B32_e64", V_ACCVGPR_MOV_B32, "AV_MOV_B{32,64}_IMM_PSEUDO"]
    value: a
  - {opcodes: [S_MOVK_I32], value: "sext(a, 16)"}
  - {opcodes: ["V_READ{FIRST,}LANE_B32"], lane_read: true}

  # ---- Scalar integers.
  - {opcodes: ["S_NOT_B{32,64}"], value: not(a), flag: "ne(value, 0)"}
  - {opcodes: ["S_AND_B{32,64}"], value: "and(a, b)", flag: "ne(value, 0)"}
  - {opcodes: ["S_OR_B{32,64}"], value: "or(a, b)", flag: "ne(value, 0)"}
  - {opcodes: ["S_XOR_B{32,64}"], value: "xor(a, b)", flag: "ne(value, 0)"}
  - {opcodes: ["S_NAND_B{32,64}"], value: "not(and(a, b))", flag: "ne(value, 0)"}
  - {opcodes: ["S_NOR_B{32,64}"], value: "not(or(a, b))", flag: "ne(value, 0)"}
  - {opcodes: ["S_XNOR_B{32,64}"], value: "not(xor(a, b))", flag: "ne(value, 0)"}
  - {opcodes: ["S_ANDN2_B{32,64}"], value: "and(a, not(b))", flag: "ne(value, 0)"}
  - {opcodes: ["S_ORN2_B{32,64}"], value: "or(a, not(b))", flag: "ne(value, 0)"}
  - {opcodes: ["S_LSHL_B{32,64}"], value: "shl(a, b)", flag: "ne(value, 0)"}
  - {opcodes: ["S_LSHR_B{32,64}"], value: "lshr(a, b)", flag: "ne(value, 0)"}
  - {opcodes: ["S_ASHR_I{32,64}"], value: "ashr(a, b)", flag: "ne(value, 0)"}
  - {opcodes: [S_ADD_I32], value: "add(a, b)", flag: "lti(and(xor(value, a), xor(value, b)), 0)"}
  - {opcodes: [S_SUB_I32], value: "sub(a, b)", flag: "lti(and(xor(a, b), xor(value, a)), 0)"}
  - {opcodes: [S_ADD_U32], value: "add(a, b)", flag: "ltu(value, a)"}
  - {opcodes: [S_SUB_U32], value: "sub(a, b)", flag: "ltu(a, b)"}
  - {opcodes: [S_ADDC_U32], value: "add(add(a, b), flag)", flag: "select(flag, leu(value, a), ltu(value, a))"}
  - {opcodes: [S_SUBB_U32], value: "sub(sub(a, b), flag)", flag: "select(flag, leu(a, b), ltu(a, b))"}
  - {opcodes: [S_ADD_U64], value: "add(a, b)"}
  - {opcodes: [S_SUB_U64], value: "sub(a, b)"}
  - {opcodes: [S_MUL_I32, S_MUL_U64], value: "mul(a, b)"}
  - {opcodes: [S_MUL_HI_U32], value: "mulhiu(a, b)"}
  - {opcodes: [S_MUL_HI_I32], value: "mulhii(a, b)"}
  # Manuals differ on what SCC says for equal sources, and on the carry of the shifted adds.
  - {opcodes: [S_MIN_U32], value: "minu(a, b)"}
  - {opcodes: [S_MAX_U32], value: "maxu(a, b)"}
  - {opcodes: [S_MIN_I32], value: "mini(a, b)"}
  - {opcodes: [S_MAX_I32], value: "maxi(a, b)"}
  - {opcodes: [S_LSHL1_ADD_U32], value: "add(shl(a, 1), b)"}
  - {opcodes: [S_LSHL2_ADD_U32], value: "add(shl(a, 2), b)"}
  - {opcodes: [S_LSHL3_ADD_U32], value: "add(shl(a, 3), b)"}
  - {opcodes: [S_LSHL4_ADD_U32], value: "add(shl(a, 4), b)"}
  - {opcodes: [S_ABS_I32], value: "maxi(a, sub(0, a))", flag: "ne(value, 0)"}
  - {opcodes: [S_BFE_U32], value: "zext(lshr(a, b), zext(lshr(b, 16), 7))", flag: "ne(value, 0)"}
  - {opcodes: [S_BFE_I32], value: "sext(ashr(a, b), zext(lshr(b, 16), 7))", flag: "ne(value, 0)"}
  - {opcodes: ["S_BFM_B{32,64}"], value: "shl(sub(shl(1, a), 1), b)"}
  - {opcodes: ["S_BREV_B{32,64}"], value: reverse(a)}
  - {opcodes: [S_BCNT1_I32_B32], value: popcount(a), flag: "ne(value, 0)"}
  - {opcodes: [S_SEXT_I32_I8], value: "sext(a, 8)"}
  - {opcodes: [S_SEXT_I32_I16], value: "sext(a, 16)"}
  - {opcodes: [S_PACK_LL_B32_B16], value: "or(zext(a, 16), shl(b, 16))"}
  - {opcodes: [S_PACK_LH_B32_B16], value: "or(zext(a, 16), and(b, -65536))"}
  - {opcodes: [S_PACK_HH_B32_B16], value: "or(lshr(a, 16), and(b, -65536))"}
  - {opcodes: ["S_CSELECT_B{32,64}"], value: "select(flag, a, b)"}

  - {opcodes: ["S_CMP_EQ_{U32,I32,U64}"], flag: "eq(a, b)"}
  - {opcodes: ["S_CMP_LG_{U32,I32,U64}"], flag: "ne(a, b)"}
  - {opcodes: [S_CMP_LT_U32], flag: "ltu(a, b)"}
  - {opcodes: [S_CMP_LE_U32], flag: "leu(a, b)"}
  - {opcodes: [S_CMP_GT_U32], flag: "ltu(b, a)"}
  - {opcodes: [S_CMP_GE_U32], flag: "leu(b, a)"}
  - {opcodes: [S_CMP_LT_I32], flag: "lti(a, b)"}
  - {opcodes: [S_CMP_LE_I32], flag: "lei(a, b)"}
  - {opcodes: [S_CMP_GT_I32], flag: "lti(b, a)"}
  - {opcodes: [S_CMP_GE_I32], flag: "lei(b, a)"}
  - {opcodes: ["S_BITCMP1_B{32,64}"], flag: "and(lshr(a, b), 1)"}
  - {opcodes: ["S_BITCMP0_B{32,64}"], flag: "and(not(lshr(a, b)), 1)"}

  # ---- Branches. One that reads VCC has the flag "VCC is not 0".
  - {opcodes: [S_BRANCH], taken: "1"}
  - {opcodes: [S_CBRANCH_SCC1, S_CBRANCH_VCCNZ], taken: flag}
  - {opcodes: [S_CBRANCH_SCC0, S_CBRANCH_VCCZ], taken: "xor(flag, 1)"}

  # ---- Vector integers.
  - {opcodes: ["V_NOT_B32_e{32,64}"], value: not(a)}
  - {opcodes: ["V_AND_B32_e{64,32}", V_AND_B16_t16_e64], value: "and(a, b)"}
  - {opcodes: ["V_OR_B32_e{64,32}", V_OR_B16_t16_e64], value: "or(a, b)"}
  - {opcodes: ["V_XOR_B32_e{64,32}", V_XOR_B16_t16_e64], value: "xor(a, b)"}
  - {opcodes: ["V_XNOR_B32_e{64,32}"], value: "not(xor(a, b))"}
  - {opcodes: ["V_LSHLREV_B{32,64,64_pseudo}_e{64,32}"], value: "shl(b, a)"}
  - {opcodes: ["V_LSHRREV_B{32,64}_e{64,32}"], value: "lshr(b, a)"}
  - {opcodes: ["V_ASHRREV_I{32,64}_e{64,32}"], value: "ashr(b, a)"}
  - {opcodes: ["V_LSHL_B{32,64}_e{64,32}"], value: "shl(a, b)"}
  - {opcodes: ["V_LSHR_B{32,64}_e{64,32}"], value: "lshr(a, b)"}
  - {opcodes: ["V_ASHR_I{32,64}_e{64,32}"], value: "ashr(a, b)"}
  - {opcodes: ["V_ADD_U32_e{64,32}"], value: "add(a, b)"}
  - {opcodes: ["V_SUB_U32_e{64,32}"], value: "sub(a, b)"}
  - {opcodes: ["V_SUBREV_U32_e{64,32}"], value: "sub(b, a)"}
  - {opcodes: ["V_ADD_CO_U32_e{64,32}"], value: "add(a, b)", flag: "ltu(value, a)"}
  - {opcodes: ["V_SUB_CO_U32_e{64,32}"], value: "sub(a, b)", flag: "ltu(a, b)"}
  - {opcodes: ["V_SUBREV_CO_U32_e{64,32}"], value: "sub(b, a)", flag: "ltu(b, a)"}
  - {opcodes: ["V_ADDC_U32_e{64,32}"], value: "add(add(a, b), flag)", flag: "select(flag, leu(value, a), ltu(value, a))"}
  - {opcodes: ["V_SUBB_U32_e{64,32}"], value: "sub(sub(a, b), flag)", flag: "select(flag, leu(a, b), ltu(a, b))"}
  - {opcodes: ["V_SUBBREV_U32_e{64,32}"], value: "sub(sub(b, a), flag)", flag: "select(flag, leu(b, a), ltu(b, a))"}
  - {opcodes: ["V_MUL_LO_{U,I}32_e64"], value: "mul(a, b)"}
  - {opcodes: [V_MUL_HI_U32_e64], value: "mulhiu(a, b)"}
  - {opcodes: [V_MUL_HI_I32_e64], value: "mulhii(a, b)"}
  - {opcodes: ["V_MUL_U32_U24_e{64,32}"], value: "mul(zext(a, 24), zext(b, 24))"}
  - {opcodes: ["V_MUL_I32_I24_e{64,32}"], value: "mul(sext(a, 24), sext(b, 24))"}
  - {opcodes: [V_MAD_U32_U24_e64], value: "add(mul(zext(a, 24), zext(b, 24)), c)"}
  - {opcodes: [V_MAD_I32_I24_e64], value: "add(mul(sext(a, 24), sext(b, 24)), c)"}
  - {opcodes: ["V_MAD_U64_U32{,_gfx11}_e64"], value: "add(mul(a, b), c)"}
  - {opcodes: ["V_MAD_I64_I32{,_gfx11}_e64"], value: "add(mul(sext(a, 32), sext(b, 32)), c)"}
  - {opcodes: ["V_MIN_U32_e{64,32}"], value: "minu(a, b)"}
  - {opcodes: ["V_MAX_U32_e{64,32}"], value: "maxu(a, b)"}
  - {opcodes: ["V_MIN_I32_e{64,32}"], value: "mini(a, b)"}
  - {opcodes: ["V_MAX_I32_e{64,32}"], value: "maxi(a, b)"}
  - {opcodes: [V_MIN3_U32_e64], value: "minu(minu(a, b), c)"}
  - {opcodes: [V_MAX3_U32_e64], value: "maxu(maxu(a, b), c)"}
  - {opcodes: [V_MIN3_I32_e64], value: "mini(mini(a, b), c)"}
  - {opcodes: [V_MAX3_I32_e64], value: "maxi(maxi(a, b), c)"}
  - {opcodes: [V_MED3_U32_e64], value: "maxu(minu(a, b), minu(maxu(a, b), c))"}
  - {opcodes: [V_MED3_I32_e64], value: "maxi(mini(a, b), mini(maxi(a, b), c))"}
  - {opcodes: [V_ADD3_U32_e64], value: "add(add(a, b), c)"}
  - {opcodes: [V_OR3_B32_e64], value: "or(or(a, b), c)"}
  - {opcodes: [V_XOR3_B32_e64], value: "xor(xor(a, b), c)"}
  - {opcodes: [V_XAD_U32_e64], value: "add(xor(a, b), c)"}
  - {opcodes: [V_AND_OR_B32_e64], value: "or(and(a, b), c)"}
  - {opcodes: [V_LSHL_OR_B32_e64], value: "or(shl(a, b), c)"}
  - {opcodes: [V_LSHL_ADD_U32_e64], value: "add(shl(a, b), c)"}
  - {opcodes: [V_ADD_LSHL_U32_e64], value: "shl(add(a, b), c)"}
  - {opcodes: [V_BFI_B32_e64], value: "or(and(a, b), and(not(a), c))"}
  - {opcodes: [V_BFE_U32_e64], value: "zext(lshr(a, b), zext(c, 5))"}
  - {opcodes: [V_BFE_I32_e64], value: "sext(ashr(a, b), zext(c, 5))"}
  - {opcodes: ["V_BFM_B32_e{64,32}"], value: "shl(sub(shl(1, a), 1), b)"}
  - {opcodes: ["V_BFREV_B32_e{32,64}"], value: reverse(a)}
  - {opcodes: ["V_BCNT_U32_B32_e{64,32}"], value: "add(popcount(a), b)"}
  - {opcodes: ["V_ALIGNBIT_B32{,_opsel,_t16,_fake16}_e64"], value: "funnel(a, b, c)"}
  - {opcodes: [V_DOT4_U32_U8], value: "dot4(a, b, c)"}
  - {opcodes: [V_PERM_B32_e64], value: "perm(a, b, c)"}
  - {opcodes: ["V_CNDMASK_B32_e{64,32}", V_CNDMASK_B64_PSEUDO, V_CNDMASK_B16_t16_e64], value: "select(flag, b, a)"}

  - {opcodes: ["V_CMP_EQ_{U,I}{32,64}_e{32,64}"], flag: "eq(a, b)"}
  - {opcodes: ["V_CMP_NE_{U,I}{32,64}_e{32,64}"], flag: "ne(a, b)"}
  - {opcodes: ["V_CMP_LT_U{32,64}_e{32,64}"], flag: "ltu(a, b)"}
  - {opcodes: ["V_CMP_LE_U{32,64}_e{32,64}"], flag: "leu(a, b)"}
  - {opcodes: ["V_CMP_GT_U{32,64}_e{32,64}"], flag: "ltu(b, a)"}
  - {opcodes: ["V_CMP_GE_U{32,64}_e{32,64}"], flag: "leu(b, a)"}
  - {opcodes: ["V_CMP_LT_I{32,64}_e{32,64}"], flag: "lti(a, b)"}
  - {opcodes: ["V_CMP_LE_I{32,64}_e{32,64}"], flag: "lei(a, b)"}
  - {opcodes: ["V_CMP_GT_I{32,64}_e{32,64}"], flag: "lti(b, a)"}
  - {opcodes: ["V_CMP_GE_I{32,64}_e{32,64}"], flag: "lei(b, a)"}

  # ---- Floats. Clamp and the output modifier act on the result, whether or not it has a formula.
  - {opcodes: ["V_ADD_F32_e{64,32}"], value: "fadd(a, b)", float: {result: f32}}
  - {opcodes: ["V_SUB_F32_e{64,32}"], value: "fsub(a, b)", float: {result: f32}}
  - {opcodes: ["V_SUBREV_F32_e{64,32}"], value: "fsub(b, a)", float: {result: f32}}
  - {opcodes: ["V_MUL_F32_e{64,32}"], value: "fmul(a, b)", float: {result: f32}}
  - {opcodes: ["V_{FMA,FMAC}_F32_e{64,32}"], value: "fma(a, b, c)", float: {result: f32}}
  - {opcodes: ["V_{MAD,MAC}_F32_e{64,32}"], value: "fmad(a, b, c)", float: {result: f32}}
  - {opcodes: ["V_MIN_F32_e{64,32}"], value: "fmin(a, b)", float: {result: f32}}
  - {opcodes: ["V_MAX_F32_e{64,32}"], value: "fmax(a, b)", float: {result: f32}}
  - {opcodes: [V_MED3_F32_e64], value: "fmedian(a, b, c)", float: {result: f32}}
  # Not V_DIV_FMAS: the manuals leave open whether it flushes its result, as the clamp or the product after it would.
  - opcodes: ["V_{MIN3,MAX3,DIV_FIXUP}_F32_e{32,64}",
              "V_{RCP,RSQ,SQRT,LOG,SIN,COS,FLOOR,CEIL,TRUNC,RNDNE,FRACT,FREXP_MANT}_F32_e{32,64}",
              "V_CVT_F32_{F64,UBYTE0,UBYTE1,UBYTE2,UBYTE3}_e{32,64}", V_MAD_MIX_F32, "V_S_*_F32_e64"]
    float: {result: f32}

  - {opcodes: ["V_ADD_F64{,_pseudo}_e{64,32}"], value: "fadd(a, b)", float: {result: f64}}
  - {opcodes: ["V_MUL_F64{,_pseudo}_e{64,32}"], value: "fmul(a, b)", float: {result: f64}}
  - {opcodes: ["V_{FMA,FMAC}_F64_e{64,32}"], value: "fma(a, b, c)", float: {result: f64}}
  - {opcodes: ["V_MIN{,_NUM}_F64_e{64,32}"], value: "fmin(a, b)", float: {result: f64}}
  - {opcodes: ["V_MAX{,_NUM}_F64_e{64,32}"], value: "fmax(a, b)", float: {result: f64}}
  - opcodes: ["V_{LDEXP,DIV_FIXUP}_F64_e{32,64}",
              "V_{RCP,RSQ,SQRT,FLOOR,CEIL,TRUNC,RNDNE,FRACT,FREXP_MANT}_F64_e{32,64}", "V_CVT_F64_{I32,U32,F32}_e{32,64}"]
    float: {result: f64}

  - {opcodes: ["V_ADD_F16{,_t16,_fake16}_e{64,32}"], value: "fadd(a, b)", float: {result: f16}}
  - {opcodes: ["V_SUB_F16{,_t16,_fake16}_e{64,32}"], value: "fsub(a, b)", float: {result: f16}}
  - {opcodes: ["V_SUBREV_F16{,_t16,_fake16}_e{64,32}"], value: "fsub(b, a)", float: {result: f16}}
  - {opcodes: ["V_MUL_F16{,_t16,_fake16}_e{64,32}"], value: "fmul(a, b)", float: {result: f16}}
  - {opcodes: ["V_{FMA,FMAC}_F16{,_gfx9}{,_t16,_fake16}_e{64,32}"], value: "fma(a, b, c)", float: {result: f16}}
  - {opcodes: ["V_{MAD,MAC}_F16{,_gfx9}_e{64,32}"], value: "fmad(a, b, c)", float: {result: f16}}
  - {opcodes: ["V_MIN_F16{,_t16,_fake16}_e{64,32}"], value: "fmin(a, b)", float: {result: f16}}
  - {opcodes: ["V_MAX_F16{,_t16,_fake16}_e{64,32}"], value: "fmax(a, b)", float: {result: f16}}
  - opcodes: ["V_{RCP,RSQ,SQRT,LOG,EXP,SIN,COS,FLOOR,CEIL,TRUNC,RNDNE,FRACT,LDEXP}_F16{,_t16,_fake16}_e{32,64}",
              "V_DIV_FIXUP_F16{,_gfx9}{,_t16,_fake16}_e64"]
    float: {result: f16}

  # A packed opcode computes its formula on each element.
  - {opcodes: ["V_PK_{ADD,MUL,FMA,MIN}_F16"], float: {result: v2f16}}
  - {opcodes: [V_PK_MAX_F16], value: "fmax(a, b)", float: {result: v2f16}}
  - {opcodes: ["V_PK_{ADD,MUL,FMA,MIN_NUM}_BF16"], float: {result: v2bf16}}
  - {opcodes: [V_PK_MAX_NUM_BF16], value: "fmax(a, b)", float: {result: v2bf16}}

  # ---- Ranges.
  - opcodes: ["DS_READ_U8{,_gfx9}", "{GLOBAL,FLAT,SCRATCH}_LOAD_UBYTE{,_SADDR,_SVS,_ST}", "S_{,BUFFER_}LOAD_U8_*",
              "BUFFER_LOAD_UBYTE{,_VBUFFER}_{OFFSET,OFFEN,IDXEN,BOTHEN,ADDR64}"]
    range: [0, 255]
  - opcodes: ["DS_READ_I8{,_gfx9}", "{GLOBAL,FLAT,SCRATCH}_LOAD_SBYTE{,_SADDR,_SVS,_ST}", "S_{,BUFFER_}LOAD_I8_*",
              "BUFFER_LOAD_SBYTE{,_VBUFFER}_{OFFSET,OFFEN,IDXEN,BOTHEN,ADDR64}"]
    range: [-128, 127]
  - opcodes: ["DS_READ_U16{,_gfx9}", "{GLOBAL,FLAT,SCRATCH}_LOAD_USHORT{,_SADDR,_SVS,_ST}", "S_{,BUFFER_}LOAD_U16_*",
              "BUFFER_LOAD_USHORT{,_VBUFFER}_{OFFSET,OFFEN,IDXEN,BOTHEN,ADDR64}"]
    range: [0, 65535]
  - opcodes: ["DS_READ_I16{,_gfx9}", "{GLOBAL,FLAT,SCRATCH}_LOAD_SSHORT{,_SADDR,_SVS,_ST}", "S_{,BUFFER_}LOAD_I16_*",
              "BUFFER_LOAD_SSHORT{,_VBUFFER}_{OFFSET,OFFEN,IDXEN,BOTHEN,ADDR64}"]
    range: [-32768, 32767]
  # Sums of products. Where modifiers choose the signs, one of bytes is -128 * 255 at least, and 255 * 255 at most.
  - {opcodes: [V_DOT4_I32_I8, "V_DOT4C_I32_I8_e{32,64}"], adds: [-65024, 65536]}
  - {opcodes: [V_DOT4_I32_IU8], adds: [-130560, 260100]}
  - {opcodes: ["V_DOT8_{I32_I4,I32_IU4,U32_U4}", "V_DOT8C_I32_I4_e{32,64}"], adds: [-960, 1800]}
  - {opcodes: ["V_WMMA_I32_16X16X16_IU8_*"], adds: [-522240, 1040400]}
  - {opcodes: ["V_WMMA_I32_16X16X16_IU4_*"], adds: [-1920, 3600]}
  - {opcodes: ["V_WMMA_I32_16X16X32_IU4_*"], adds: [-3840, 7200]}

  # ---- Operations that no formula can express.
  - {opcodes: ["V_MBCNT_LO_U32_B32_e{64,32}"], primitive: count_low_lanes}
  - {opcodes: ["V_MBCNT_HI_U32_B32_e{64,32}"], primitive: count_high_lanes}
  - {opcodes: [DS_BPERMUTE_B32], primitive: permute_lanes}
  - {opcodes: [V_MOV_B32_dpp], primitive: dpp_move}
  - {opcodes: [V_PERMLANEX16_B32_e64], primitive: permute_across_rows}
  - {opcodes: [DS_SWIZZLE_B32], primitive: swizzle}
  # CPUs differ in what the unpacked ones leave in the high half.
  - {opcodes: ["V_LSHRREV_B16{,_opsel,_t16,_fake16}_e{64,32}", V_PK_LSHRREV_B16], primitive: shift_halves_right}
  - {opcodes: [V_SUB_I32_e64], primitive: saturating_sub}
  - {opcodes: ["V_CVT_F32_I32_e{32,64}"], primitive: signed_to_float, float: {result: f32}}
  - {opcodes: ["V_CVT_F32_U32_e{32,64}"], primitive: unsigned_to_float, float: {result: f32}}
  - {opcodes: ["V_CVT_F16_I16{,_t16,_fake16}_e64"], primitive: short_to_half}
  - {opcodes: ["V_CVT_F16_F32{,_t16,_fake16}_e{32,64}"], primitive: float_to_half, float: {result: f16}}
  - {opcodes: ["V_CVT_F32_F16{,_t16,_fake16}_e{32,64}"], primitive: half_to_float, float: {result: f32}}
  - {opcodes: [V_FMA_MIX_F32], primitive: mixed_fma, float: {result: f32}}
  - {opcodes: ["V_EXP_F32_e{64,32}"], primitive: exp2, float: {result: f32}}
  - {opcodes: ["V_LDEXP_F32_e{64,32}"], primitive: ldexp, float: {result: f32}}
  - {opcodes: ["V_CMP_LT_F32_e64"], primitive: float_less}
  - {opcodes: ["V_CMP_GT_F32_e64"], primitive: float_greater}
  - {opcodes: [V_PK_ADD_F32], primitive: packed_float_add}
  - {opcodes: [SI_IF_BREAK], primitive: loop_break}
  - {opcodes: [SI_LOOP], primitive: loop_end}
  - {opcodes: [SI_END_CF], primitive: rejoin}
