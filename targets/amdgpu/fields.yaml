# The width and the sign of fields. llc prints a field as whatever integer instruction selection had at hand, so a DS
# offset of 40000 may be -25536, and a set bit may be -1.
format: 1
amendments:
  - {opcodes: ["DS_*"], field_types: {offset: u16, offset0: u8, offset1: u8, gds: u1}}

  - {opcodes: ["{BUFFER,TBUFFER}_*"], when: [-gfx12-insts], field_types: {offset: u12}}
  - {opcodes: ["{BUFFER,TBUFFER}_*"], when: [gfx12-insts], field_types: {offset: i24}}

  - {opcodes: ["{FLAT,GLOBAL,SCRATCH}_*"], field_types: {offset: i13}}
  - {opcodes: ["{FLAT,GLOBAL,SCRATCH}_*"], when: [gfx10-insts, -gfx11-insts], field_types: {offset: i12}}
  - {opcodes: ["{FLAT,GLOBAL,SCRATCH}_*"], when: [gfx12-insts], field_types: {offset: i24}}

  # Scalar memory. Before gfx8 the offset counts words, and gfx7 has forms with a literal for it.
  - {opcodes: ["S_*"], field_types: {offset: u8}}
  - {opcodes: ["S_*"], when: [ci-insts], field_types: {offset: u32}}
  - {opcodes: ["S_*"], when: [gfx8-insts], field_types: {offset: u20}}
  - {opcodes: ["S_*"], when: [gfx9-insts], field_types: {offset: i21}}
  - {opcodes: ["S_*"], when: [gfx12-insts], field_types: {offset: i24}}

  - {opcodes: ["S_{ADDK,MULK,CMOVK,CMPK_*}_I32"], field_types: {simm16: i16}}
  - {opcodes: ["S_CMPK_*_U32", "S_{GET,SET}REG_*"], field_types: {simm16: u16}}

  - {opcodes: ["IMAGE_*"], field_types: {dmask: u4, tfe: u1, lwe: u1, d16: u1}}

  - opcodes: ["V_*"]
    field_types: {clamp: u1, omod: u2, bitop3: u8, dst_sel: u3, dst_unused: u2, src0_sel: u3, src1_sel: u3,
                  dpp_ctrl: u9, row_mask: u4, bank_mask: u4, bound_ctrl: u1}
