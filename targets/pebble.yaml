# Pebble, a made-up SIMT machine that shows how a target is written. docs/reference/targets.md goes through it.
format: 1
name: pebble

cpus:
  - {name: pebble1}
  - {name: pebble2, features: [wide-bus, multiply-add]}

register_files:
  - {name: s, count: 32, bank: scalar}
  - {name: v, count: 64, bank: vector}
special_registers:
  - {name: lanes, offset: 0, bits: 32}
  - {name: cond, offset: 32, bits: 32}
subregisters:
  - {name: lo, offset: 0, bits: 32}
  - {name: hi, offset: 32, bits: 32}
classes:
  - {name: s32, bits: 32, runs: [&scalars {file: s, bits: 32, step: 32, count: 32}]}
  - {name: v32, bits: 32, runs: [&vectors {file: v, bits: 32, step: 32, count: 64}]}
  - {name: any32, bits: 32, allocatable: false, runs: [*scalars, *vectors]}
  - {name: s64, bits: 64, runs: [{file: s, bits: 64, step: 64, count: 16}]}
  - {name: v64, bits: 64, runs: [{file: v, bits: 64, step: 32, count: 63}]}

limits:
  - set:
      wave_size: 32
      exec: lanes
      condition: cond
      constant_bus: 1
      inline_integers: [-1, 255]
      inline_f32: [0x3F800000, 0x41200000]  # 1 and 10.
  - {when: [wide-bus], set: {constant_bus: 3, long_literal: true}}

signatures:
  scalar_binary:
    - {name: sdst, def: true, class: s32}
    - {name: src0, class: s32, takes: constant, type: i32}
    - {name: src1, class: s32, takes: constant, type: i32}
  # Only the first source may be a scalar or a constant. With a type, a constant in the second moves there.
  vector_binary:
    - {name: vdst, def: true, class: v32}
    - {name: src0, class: any32, takes: constant, type: i32}
    - {name: src1, class: v32, type: i32}

opcodes:
  - names: [SMOV]
    operands: [{name: sdst, def: true, class: s32}, {name: src0, class: s32, takes: constant, type: i32}]
    flags: [scalar, short]
  - {names: [SADD, SAND, SOR], signature: scalar_binary, flags: [scalar, short, symmetric]}
  - {names: [SSHL], signature: scalar_binary, flags: [scalar, short]}
  - names: [SLESS]
    operands: [{name: src0, class: s32, takes: constant, type: i32}, {name: src1, class: s32, takes: constant, type: i32}]
    flags: [scalar, short]
    writes: [cond]

  - names: [VMOV]
    operands: [{name: vdst, def: true, class: v32}, {name: src0, class: any32, takes: constant, type: i32}]
    flags: [vector, short]
    reads: [lanes]
  - {names: [VADD, VAND, VMUL], signature: vector_binary, flags: [vector, short, symmetric], reads: [lanes]}
  - {names: [VSUB, VRSUB], signature: vector_binary, flags: [vector, short], reads: [lanes]}
  - names: [VMAD]
    operands:
      - {name: vdst, def: true, class: v32}
      - {name: src0, class: any32, takes: constant, type: i32}
      - {name: src1, class: any32, takes: constant, type: i32}
      - {name: src2, class: any32, takes: constant, type: i32}
    flags: [vector, long, symmetric]
    reads: [lanes]
    needs: [multiply-add]
  - names: [FADD, FMUL]
    operands:
      - {name: vdst, def: true, class: v32}
      - {name: src0, class: any32, takes: constant, type: f32}
      - {name: src1, class: any32, takes: constant, type: f32}
    flags: [vector, long, symmetric]
    reads: [lanes]

  - {names: [STORE], operands: [{name: address, class: v64}, {name: data, class: v32}], flags: [may_store], reads: [lanes]}
  - {names: [JUMP], operands: [{takes: anything}], flags: [terminator, branch, barrier]}
  - {names: [JUMP_IF], operands: [{takes: anything}], flags: [terminator, branch], reads: [cond]}
  - {names: [HALT], flags: [terminator, return, barrier, side_effects]}

twins:
  - swapped: [VSUB, VRSUB]

meanings:
  - {opcodes: ["{S,V}MOV"], value: a}
  - {opcodes: ["{S,V}ADD"], value: "add(a, b)"}
  - {opcodes: ["{S,V}AND"], value: "and(a, b)"}
  - {opcodes: [SOR], value: "or(a, b)"}
  - {opcodes: [SSHL], value: "shl(a, b)"}
  - {opcodes: [VMUL], value: "mul(a, b)"}
  - {opcodes: [VSUB], value: "sub(a, b)"}
  - {opcodes: [VRSUB], value: "sub(b, a)"}
  - {opcodes: [VMAD], value: "add(mul(a, b), c)"}
  - {opcodes: [SLESS], flag: "lti(a, b)"}
  - {opcodes: [JUMP], taken: "1"}
  - {opcodes: [JUMP_IF], taken: flag}
