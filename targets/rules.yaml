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
  - {name: mul-by-255, from: "mul(a, 255)", to: "sub(shl(a, 8), a)", bits: [32]}
  - {name: mul-by-65535, from: "mul(a, 65535)", to: "sub(shl(a, 16), a)", bits: [32]}
  - {name: mul-above-power, from: "mul(a, b)", to: "add(shl(a, popcount(sub(b, 2))), a)",
     when: "and(constant(b), and(lti(2, b), eq(and(sub(b, 1), sub(b, 2)), 0)))", bits: [32], quiet: true}
  - {name: repeated-byte, from: "mul(a, 0x01010101)", to: "perm(a, a, 0)", when: "leu(a, 255)", bits: [32]}
  - {name: sub-of-shift, from: "sub(a, shl(b, c))", to: "add(mul(b, shl(-1, c)), a)",
     when: "and(constant(c), and(lei(-8388608, b), lti(b, 8388608)))", bits: [32], quiet: true}
  - {name: shift-of-sub, from: "shl(sub(a, b), c)", to: "add(mul(b, shl(-1, c)), shl(a, c))",
     when: "and(and(constant(a), constant(c)), and(lei(-8388608, b), lti(b, 8388608)))", bits: [32], quiet: true}
  # Nothing carries out of the sign bit.
  - {name: xor-into-sign, from: "xor(shl(a, 31), b)", to: "add(shl(a, 31), b)", bits: [32]}
  - {name: sum-of-shifts, from: "add(add(shl(a, b), shl(c, d)), e)", to: "add(shl(a, b), add(shl(c, d), e))"}
  - {name: or-of-shifts, from: "or(or(shl(a, b), shl(c, d)), e)", to: "or(shl(a, b), or(shl(c, d), e))"}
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
  - {name: ashr-of-signs, from: "ashr(a, b)", to: a, when: "or(or(eq(a, 0), eq(a, -1)), and(lei(-1, a), lei(a, 0)))", quiet: true}
  - {name: funnel-zero, from: "funnel(a, b, c)", to: b, when: "eq(and(c, sub(width, 1)), 0)", quiet: true}
  - {name: funnel-of-low-zero, from: "funnel(a, 0, b)", to: "shl(a, sub(width, b))",
     when: "and(constant(b), ne(and(b, sub(width, 1)), 0))"}
  - {name: funnel-of-high-zero, from: "funnel(0, a, b)", to: "lshr(a, b)"}
  - {name: shifts-to-funnel, from: "or(shl(a, b), lshr(c, d))", to: "funnel(a, c, d)",
     when: "and(and(constant(b), constant(d)), and(eq(add(b, d), width), ltu(sub(d, 1), sub(width, 1))))"}
  - {name: shift-and-mask-to-field, from: "and(lshr(a, b), c)", to: "zext(lshr(a, b), popcount(c))",
     when: "and(constant(c), eq(and(c, add(c, 1)), 0))", bits: [32]}
  - {name: signed-shift-and-mask-to-field, from: "and(ashr(a, b), c)", to: "zext(lshr(a, b), popcount(c))",
     when: "and(and(constant(c), eq(and(c, add(c, 1)), 0)), leu(b, sub(32, popcount(c))))", bits: [32]}
  - {name: shifted-ones-to-field, from: "and(a, not(shl(-1, b)))", to: "zext(lshr(a, 0), zext(b, 5))", bits: [32]}
  - {name: mask-before-field, from: "zext(lshr(and(a, b), c), d)", to: "zext(lshr(a, c), d)",
     when: "and(and(and(constant(b), constant(d)), eq(and(b, add(b, 1)), 0)),
                and(and(ltu(c, 32), ltu(d, 32)), leu(add(c, d), popcount(b))))", bits: [32]}
  - {name: field-of-shift, from: "zext(lshr(lshr(a, b), c), d)", to: "zext(lshr(a, add(b, c)), d)",
     when: "and(and(constant(b), constant(c)), and(ltu(or(b, c), 32), ltu(add(b, c), 32)))", bits: [32]}
  - {name: signed-field-of-shift, from: "sext(ashr(lshr(a, b), c), d)", to: "sext(ashr(a, add(b, c)), d)",
     when: "and(and(constant(b), constant(c)), and(ltu(or(or(b, c), d), 32), leu(add(add(b, c), d), 32)))", bits: [32]}
  - {name: field-of-field, from: "zext(lshr(zext(a, b), c), d)", to: "zext(lshr(a, c), d)",
     when: "and(ltu(or(or(b, c), d), 32), leu(add(c, d), b))", bits: [32], quiet: true}
  - {name: signed-field-of-field, from: "sext(ashr(zext(lshr(a, b), c), d), e)", to: "sext(ashr(a, add(b, d)), e)",
     when: "and(and(constant(b), constant(d)), and(ltu(or(or(b, c), or(d, e)), 32),
                and(leu(add(d, e), c), leu(add(b, c), 32))))", bits: [32]}
  # Flipping the top bit of a field turns its bias into a sign.
  - {name: biased-field, from: "add(zext(lshr(a, b), 4), -8)", to: "sext(ashr(add(a, shl(8, b)), b), 4)",
     when: "and(constant(b), leu(b, 28))", bits: [32]}
  - {name: zext-fits, from: "zext(a, b)", to: a, when: "or(leu(width, b), eq(lshr(a, b), 0))", quiet: true}
  - {name: sext-fits, from: "sext(a, b)", to: a, when: "or(leu(width, b), and(ne(b, 0), eq(lshr(a, sub(b, 1)), 0)))",
     quiet: true}
  - {name: sext-of-range, from: "sext(a, b)", to: a, bits: [32], quiet: true,
     when: "and(and(constant(b), ltu(sub(b, 1), 31)), and(lei(shl(-1, sub(b, 1)), a), lti(a, shl(1, sub(b, 1)))))"}

  # ---- Choices.
  - {name: minu-ordered, from: "minu(a, b)", to: a, when: "leu(a, b)", quiet: true}
  - {name: maxu-ordered, from: "maxu(a, b)", to: a, when: "leu(b, a)", quiet: true}
  - {name: mini-ordered, from: "mini(a, b)", to: a, when: "lei(a, b)", quiet: true}
  - {name: maxi-ordered, from: "maxi(a, b)", to: a, when: "lei(b, a)", quiet: true}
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
