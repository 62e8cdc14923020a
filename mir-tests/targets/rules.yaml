format: 1
rules:
  - {name: mask-twice, from: "and(and(a, b), b)", to: "and(a, b)"}
  - {name: or-of-disjoint-bits, from: "or(a, b)", to: "add(a, b)", when: "eq(and(a, b), 0)"}
  - {name: common-mask, from: "xor(and(a, b), and(a, c))", to: "and(a, xor(b, c))"}
  - {name: add-constants, from: "add(add(a, b), c)", to: "add(a, add(b, c))", when: "and(constant(b), constant(c))"}
  - {name: contraction, from: "fadd(fmul(a, b), c)", to: "fma(a, b, c)", when: contract}
  - {name: times-one, from: "fmul(a, 1.0)", to: a, when: "and(nnan, and(input_denormals, output_denormals))"}
