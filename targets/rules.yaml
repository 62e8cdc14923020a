# Rules of algebra, for every target. docs/reference/expressions.md gives the language, and `mirfold prove` proves them.
# The matcher tries both orders of an operation that commutes. Results that known bits decide, such as that of
# and(a, 0), need no rule. A rule is `quiet` if nearly every instruction with its operation matches it.
format: 1
rules:
  # ---- Bits. `demanded` are the bits that a user reads, so the first two also drop a mask that makes no difference.
  - {name: and-clears-nothing, from: "and(a, b)", to: a, when: "eq(and(and(a, not(b)), demanded), 0)", quiet: true}
  - {name: or-sets-nothing, from: "or(a, b)", to: a, when: "eq(and(and(b, not(a)), demanded), 0)", quiet: true}
  - {name: and-self, from: "and(a, a)", to: a}
  - {name: or-self, from: "or(a, a)", to: a}
  - {name: xor-self, from: "xor(a, a)", to: 0}
  - {name: xor-zero, from: "xor(a, 0)", to: a}
  - {name: not-not, from: "not(not(a))", to: a}
  - {name: and-exec, from: "and(a, exec)", to: a, when: "in_exec(a)", quiet: true}
  # A majority is a choice between two of the values, by whether the other two differ.
  - {name: majority, from: "or(and(a, b), and(xor(a, b), c))", to: "or(and(xor(a, b), c), and(not(xor(a, b)), b))"}
  - {name: majority-by-xor, from: "xor(and(a, b), and(xor(a, b), c))", to: "or(and(xor(a, b), c), and(not(xor(a, b)), b))"}

  # ---- Arithmetic.
  - {name: add-zero, from: "add(a, 0)", to: a}
  - {name: sub-zero, from: "sub(a, 0)", to: a}
  - {name: sub-self, from: "sub(a, a)", to: 0}
  - {name: mul-one, from: "mul(a, 1)", to: a}
  - {name: mulhiu-zero, from: "mulhiu(a, 0)", to: 0}
  - {name: mulhii-zero, from: "mulhii(a, 0)", to: 0}
  - {name: mask-before-shift, from: "add(and(shl(a, b), c), d)", to: "add(shl(and(a, lshr(c, b)), b), d)",
     when: "and(constant(b), constant(c))"}
  # A byte that is scaled and added to a base, as for an index into a table, is a dot product with one factor set.
  - {name: scaled-low-byte, from: "add(shl(and(a, 255), b), c)", to: "dot4(a, shl(1, b), c)",
     when: "and(constant(b), ltu(b, 8))", bits: [32]}
  - {name: scaled-inner-byte, from: "add(shl(zext(lshr(a, b), 8), c), d)", to: "dot4(a, shl(shl(1, c), b), d)",
     when: "and(and(constant(b), constant(c)), and(eq(and(b, 24), b), ltu(c, 8)))", bits: [32]}
  - {name: scaled-high-byte, from: "add(shl(lshr(a, 24), b), c)", to: "dot4(a, shl(0x1000000, b), c)",
     when: "and(constant(b), ltu(b, 8))", bits: [32]}

  # ---- Shifts and extensions.
  - {name: shl-zero, from: "shl(a, b)", to: a, when: "eq(and(b, sub(width, 1)), 0)", quiet: true}
  - {name: lshr-zero, from: "lshr(a, b)", to: a, when: "eq(and(b, sub(width, 1)), 0)", quiet: true}
  - {name: ashr-zero, from: "ashr(a, b)", to: a, when: "eq(and(b, sub(width, 1)), 0)", quiet: true}
  - {name: ashr-of-signs, from: "ashr(a, b)", to: a, when: "or(eq(a, 0), eq(a, -1))", quiet: true}
  - {name: funnel-zero, from: "funnel(a, b, c)", to: b, when: "eq(and(c, sub(width, 1)), 0)", quiet: true}
  - {name: funnel-of-low-zero, from: "funnel(a, 0, b)", to: "shl(a, sub(width, b))",
     when: "and(constant(b), ne(and(b, sub(width, 1)), 0))"}
  - {name: funnel-of-high-zero, from: "funnel(0, a, b)", to: "lshr(a, b)"}
  - {name: shifts-to-funnel, from: "or(shl(a, b), lshr(c, d))", to: "funnel(a, c, d)",
     when: "and(and(constant(b), constant(d)), and(eq(add(b, d), width), ltu(sub(d, 1), sub(width, 1))))"}
  - {name: shift-and-mask-to-field, from: "and(lshr(a, b), c)", to: "zext(lshr(a, b), popcount(c))",
     when: "and(constant(c), eq(and(c, add(c, 1)), 0))", bits: [32]}
  - {name: zext-fits, from: "zext(a, b)", to: a, when: "or(leu(width, b), eq(lshr(a, b), 0))", quiet: true}
  - {name: sext-fits, from: "sext(a, b)", to: a, when: "or(leu(width, b), and(ne(b, 0), eq(lshr(a, sub(b, 1)), 0)))",
     quiet: true}

  # ---- Choices.
  - {name: minu-ordered, from: "minu(a, b)", to: a, when: "leu(a, b)", quiet: true}
  - {name: maxu-ordered, from: "maxu(a, b)", to: a, when: "leu(b, a)", quiet: true}
  - {name: minu-self, from: "minu(a, a)", to: a}
  - {name: maxu-self, from: "maxu(a, a)", to: a}
  - {name: mini-self, from: "mini(a, a)", to: a}
  - {name: maxi-self, from: "maxi(a, a)", to: a}
  - {name: select-same, from: "select(a, b, b)", to: b}
  - {name: select-first, from: "select(1, a, b)", to: a}
  - {name: select-second, from: "select(0, a, b)", to: b}
  # With the 0, the result has the shape of an add or a subtract that takes a carry.
  - {name: select-increment, from: "select(a, add(b, 1), b)", to: "add(add(b, 0), a)", when: "leu(a, 1)"}
  - {name: select-decrement, from: "select(a, add(b, -1), b)", to: "sub(sub(b, 0), a)", when: "leu(a, 1)"}

  # ---- Compares.
  - {name: eq-self, from: "eq(a, a)", to: 1}
  - {name: ne-self, from: "ne(a, a)", to: 0}
  - {name: ltu-self, from: "ltu(a, a)", to: 0}
  - {name: lti-self, from: "lti(a, a)", to: 0}
  - {name: leu-self, from: "leu(a, a)", to: 1}
  - {name: lei-self, from: "lei(a, a)", to: 1}
