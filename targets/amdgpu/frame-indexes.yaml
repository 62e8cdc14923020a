# The opcodes in which LLVM 22's frame lowering was seen to keep a frame index. docs/internals/frame-indexes.md has the facts,
# and tools/frame_sweep.py repeats the experiment. On another LLVM, only moves and accesses are trusted with one.
format: 1
limits:
  - set: {any_frame_index: false}
amendments:
  - {opcodes: [S_MOV_B32, "V_MOV_B32_e{32,64}"], flags: [takes_frame_index]}
  - {opcodes: ["S_ADD_{I,U}32", "V_ADD{,_CO}_U32_e{32,64}"], flags: [frame_sum]}

  # No opcode that reads SCC belongs here: lowering overwrites it first.
  - opcodes: ["S_{ADD,SUB}_{I,U}32", "S_{NOT,AND,OR,XOR,ANDN2,ORN2,LSHL,LSHR}_B32", S_ASHR_I32, "S_{MIN,MAX,BFE}_{I,U}32",
              "S_LSHL{1,2,3,4}_ADD_U32", "S_CMP_{EQ,LG,LT,LE,GT,GE}_{I,U}32"]
    when: [llvm-22]
    flags: [takes_frame_index]

  - opcodes: ["V_{ADD,SUB,SUBREV}{,_CO}_U32_e{32,64}", "V_{NOT,AND,OR,XOR,LSHLREV,LSHRREV,LSHL,LSHR}_B32_e{32,64}",
              "V_ASHR{,REV}_I32_e{32,64}", "V_{MIN,MAX}_{I,U}32_e{32,64}", "V_MUL_{U32_U,I32_I}24_e{32,64}", V_MUL_LO_U32_e64,
              "V_MAD_{U32_U24,I32_I24,U64_U32,U64_U32_gfx11}_e64", "V_{ADD3,XAD,LSHL_ADD,ADD_LSHL,BFE}_U32_e64",
              "V_{OR3,AND_OR,LSHL_OR}_B32_e64", "V_CMP_{EQ,NE,LT,LE,GT,GE}_{I,U}32_e{32,64}"]
    when: [llvm-22]
    flags: [takes_frame_index]
  # Where every add has a carry, lowering may overwrite the mask that these read.
  - {opcodes: ["V_CNDMASK_B32_e{32,64}", "V_{ADDC,SUBB,SUBBREV}_U32_e{32,64}"], when: [llvm-22, add-no-carry-insts],
     flags: [takes_frame_index]}

  - opcodes: ["BUFFER_LOAD_{UBYTE,SBYTE,USHORT,SSHORT,DWORD,DWORDX2,DWORDX3,DWORDX4}_OFFEN",
              "BUFFER_STORE_{BYTE,SHORT,DWORD,DWORDX2,DWORDX3,DWORDX4}_OFFEN"]
    when: [-gfx12-insts]
    flags: [takes_frame_index]
  - opcodes: ["BUFFER_LOAD_{UBYTE,SBYTE,SHORT}_D16{,_HI}_OFFEN", "BUFFER_STORE_{BYTE,SHORT}_D16_HI_OFFEN"]
    when: [gfx9-insts, -gfx12-insts]
    flags: [takes_frame_index]

  # These need flat scratch, which either feature gives.
  - opcodes: &scratch ["SCRATCH_LOAD_{UBYTE,SBYTE,USHORT,SSHORT,DWORD,DWORDX2,DWORDX3,DWORDX4}_{SADDR,SVS}",
                       "SCRATCH_LOAD_{UBYTE,SBYTE,SHORT}_D16{,_HI}_{SADDR,SVS}",
                       "SCRATCH_STORE_{BYTE,SHORT,DWORD,DWORDX2,DWORDX3,DWORDX4,BYTE_D16_HI,SHORT_D16_HI}_{SADDR,SVS}"]
    when: [architected-flat-scratch]
    flags: [takes_frame_index]
  - {opcodes: *scratch, when: [enable-flat-scratch], flags: [takes_frame_index]}
  # So does the multiply, because SCC may be live across it.
  - {opcodes: [S_MUL_I32], when: [llvm-22, architected-flat-scratch], flags: [takes_frame_index]}
  - {opcodes: [S_MUL_I32], when: [llvm-22, enable-flat-scratch], flags: [takes_frame_index]}
  - {opcodes: ["SCRATCH_*_{SADDR,SVS}_t16"], when: [real-true16], flags: [takes_frame_index]}
