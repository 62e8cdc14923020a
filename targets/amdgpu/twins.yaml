# Opcodes that compute one function. The generated twins add short and long forms and reversed sources.
format: 1
twins:
  - same: [V_FMAC_F32_e64, V_FMA_F32_e64, V_FMAAK_F32, V_FMAMK_F32]
  - same: [V_FMAC_F64_e64, V_FMA_F64_e64, V_FMAAK_F64, V_FMAMK_F64]
  - same: [V_FMAC_F16_e64, V_FMA_F16_gfx9_e64, V_FMAAK_F16, V_FMAMK_F16]
  - same: [V_FMAC_F16_t16_e64, V_FMA_F16_gfx9_t16_e64, V_FMAAK_F16_t16, V_FMAMK_F16_t16]
  - same: [V_FMAC_F16_fake16_e64, V_FMA_F16_gfx9_fake16_e64, V_FMAAK_F16_fake16, V_FMAMK_F16_fake16]
  - same: [V_FMAC_LEGACY_F32_e64, V_FMA_LEGACY_F32_e64]
  - same: [V_MAC_F32_e64, V_MAD_F32_e64, V_MADAK_F32, V_MADMK_F32]
  - same: [V_MAC_F16_e64, V_MAD_F16_e64, V_MADAK_F16, V_MADMK_F16]
  - same: [S_FMAC_F32, S_FMAMK_F32, S_FMAAK_F32]
  - same: [S_SETREG_B32, S_SETREG_IMM32_B32]
  - same: [S_SETREG_B32_mode, S_SETREG_IMM32_B32_mode]

  - negated: [V_PK_ADD_U16, V_PK_SUB_U16]
  - negated: [V_ADD_U32_e64, V_SUB_U32_e64]
  - negated: [V_ADD_U32_e32, V_SUB_U32_e32]
  - negated: [S_ADD_I32, S_SUB_I32]

  - high_half: [V_CVT_F16_F32_e64, V_CVT_F16_F32_sdwa]
  - high_half: [V_CVT_F16_I16_e64, V_CVT_F16_I16_sdwa]

  - untied: [V_DOT4C_I32_I8_e32, V_DOT4_I32_I8]
  - untied: [V_DOT8C_I32_I4_e32, V_DOT8_I32_I4]

  - stores_high_half: [DS_WRITE_B16_gfx9, DS_WRITE_B16_D16_HI]
  - stores_high_half: [FLAT_STORE_SHORT, FLAT_STORE_SHORT_D16_HI]
  - stores_high_half: [GLOBAL_STORE_SHORT, GLOBAL_STORE_SHORT_D16_HI]
  - stores_high_half: [GLOBAL_STORE_SHORT_SADDR, GLOBAL_STORE_SHORT_D16_HI_SADDR]
  - stores_high_half: [BUFFER_STORE_SHORT_OFFEN, BUFFER_STORE_SHORT_D16_HI_OFFEN]
  - stores_high_half: [BUFFER_STORE_SHORT_OFFSET, BUFFER_STORE_SHORT_D16_HI_OFFSET]
  - stores_high_half: [BUFFER_STORE_SHORT_VBUFFER_OFFEN, BUFFER_STORE_SHORT_D16_HI_VBUFFER_OFFEN]
  - stores_high_half: [BUFFER_STORE_SHORT_VBUFFER_OFFSET, BUFFER_STORE_SHORT_D16_HI_VBUFFER_OFFSET]
