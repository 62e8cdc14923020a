format: 1
opcodes:
  - {names: [V_AVG_U32_e64], operands_of: V_AND_B32_e64, flags: [vector, long, symmetric], reads: [exec]}
meanings:
  - {opcodes: [V_AVG_U32_e64], value: "add(and(a, b), lshr(xor(a, b), 1))"}
