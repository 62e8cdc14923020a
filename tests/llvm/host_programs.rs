//! IR whose result is the same on every machine: integer, or exactly rounded.

/// Computes `%r` from `%a`, `%b` and `%c`. In the text, `T` is their type and `;` ends a line.
#[derive(Debug)]
pub struct Program {
    ty: Type,
    text: &'static str,
}

/// Its spelling, its width and its class.
type Type = (&'static str, u32, Class);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Class {
    Integer,
    Float,
}

const I16: Type = ("i16", 16, Class::Integer);
const I32: Type = ("i32", 32, Class::Integer);
const I64: Type = ("i64", 64, Class::Integer);
const V2I16: Type = ("<2 x i16>", 32, Class::Integer);
const V4I8: Type = ("<4 x i8>", 32, Class::Integer);
const F16: Type = ("half", 16, Class::Float);
const F32: Type = ("float", 32, Class::Float);
const F64: Type = ("double", 64, Class::Float);
const V2F16: Type = ("<2 x half>", 32, Class::Float);
const V2F32: Type = ("<2 x float>", 64, Class::Float);

const INTEGER: &[&str] = &[
    "%r = add T %a, %b",
    "%r = sub T %a, %b",
    "%p = mul T %a, %b; %r = add T %p, %c",
    "%p = and T %a, %b; %r = or T %p, %c",
    "%p = xor T %a, %b; %q = and T %p, %c; %r = xor T %q, %b",
    "%n = and T %b, splat (E 7); %p = shl T %a, %n; %r = add T %p, %c",
    "%n = and T %b, splat (E 7); %p = lshr T %a, %n; %q = ashr T %c, %n; %r = xor T %p, %q",
    "%p = call T @llvm.smin(T %a, T %b); %r = call T @llvm.umax(T %p, T %c)",
    "%p = call T @llvm.uadd.sat(T %a, T %b); %r = call T @llvm.usub.sat(T %p, T %c)",
    "%p = call T @llvm.sadd.sat(T %a, T %b); %r = call T @llvm.ssub.sat(T %p, T %c)",
    "%p = icmp slt T %a, %b; %r = select B %p, T %c, T %a",
    "%p = icmp uge T %a, %b; %q = icmp ne T %b, %c; %s = and B %p, %q; %r = sext B %s to T",
    "%r = call T @llvm.abs(T %a, i1 false)",
    "%r = add T %a, splat (E -32)",
];

const SCALAR_INTEGER: &[&str] = &[
    "%r = call T @llvm.ctpop(T %a)",
    "%p = call T @llvm.ctlz(T %a, i1 false); %q = call T @llvm.cttz(T %b, i1 false); %r = sub T %p, %q",
    "%r = call T @llvm.bitreverse(T %a)",
    "%r = call T @llvm.bswap(T %a)",
    "%r = call T @llvm.fshr(T %a, T %b, T %c)",
    "%p = udiv T %a, 7; %q = sdiv T %b, 9; %r = xor T %p, %q",
    "%p = lshr T %a, 3; %q = and T %p, 127; %s = shl T %b, 5; %t = ashr T %s, 9; %r = add T %q, %t",
    "%p = call T @llvm.smax(T %a, T -12); %r = call T @llvm.smin(T %p, T 1000)",
    "%p = icmp sgt T %a, %b; br i1 %p, label %yes, label %no
     yes:; %u = mul T %a, %c; br label %join
     no:; %v = lshr T %b, 2; br label %join
     join:; %r = phi T [%u, %yes], [%v, %no]",
    "%n = and T %a, 15; br label %loop
     loop:; %i = phi T [0, %entry], [%j, %next]; %s = phi T [%b, %entry], [%t, %next]
     %m = mul T %s, 5; %t = xor T %m, %i; %low = and T %t, 7; %stop = icmp eq T %low, 0
     br i1 %stop, label %done, label %next
     next:; %j = add T %i, 1; %more = icmp ult T %i, %n; br i1 %more, label %loop, label %done
     done:; %r = phi T [%s, %loop], [%j, %next]",
    "%m = alloca [2 x T], addrspace(5); %second = getelementptr T, ptr addrspace(5) %m, i32 1
     store volatile T %a, ptr addrspace(5) %m; store volatile T %b, ptr addrspace(5) %second
     %i = and T %c, 1; %p = getelementptr T, ptr addrspace(5) %m, T %i; %r = load volatile T, ptr addrspace(5) %p",
];

const FLOAT: &[&str] = &[
    "%r = fadd T %a, %b",
    "%p = fmul T %a, %b; %r = fsub T %c, %p",
    "%p = call T @llvm.fabs(T %a); %q = fneg T %p; %r = fmul T %q, %b",
    "%p = fmul T %a, splat (E 4.0); %r = fadd T %p, splat (E 10.0)",
    "%p = fcmp olt T %a, %b; %r = select B %p, T %c, T %a",
    "%p = fcmp uge T %a, %b; %q = fcmp one T %b, %c; %s = xor B %p, %q; %r = select B %s, T %c, T %a",
    "%r = call T @llvm.copysign(T %a, T %b)",
    "%p = call T @llvm.floor(T %a); %q = call T @llvm.ceil(T %b); %r = fsub T %p, %q",
    "%p = call T @llvm.trunc(T %a); %q = call T @llvm.roundeven(T %b); %r = fadd T %p, %q",
    "%p = call T @llvm.minimum(T %a, T %b); %r = call T @llvm.maximum(T %p, T %c)",
    "%p = fadd T %a, %b; %q = call T @llvm.maxnum(T %p, T splat (E 0.0))
     %s = call T @llvm.minnum(T %q, T splat (E 1.0)); %r = call T @llvm.fabs(T %s)",
];

const WIDE_FLOAT: &[&str] = &[
    "%r = call T @llvm.fma(T %a, T %b, T %c)",
    "%n = trunc i64 %y to i8; %e = sext i8 %n to i32; %r = call T @llvm.ldexp(T %a, i32 %e)",
    "%n = trunc i64 %x to i32; %p = sitofp i32 %n to T; %q = uitofp i32 %n to T; %r = fadd T %p, %q",
    "%r = sitofp i64 %x to T",
    "%n = call i32 @llvm.fptosi.sat(T %a); %r = sitofp i32 %n to T",
    "%p = call i1 @llvm.is.fpclass(T %a, i32 612); %r = select i1 %p, T %b, T %c",
    "%p = call {T, i32} @llvm.frexp(T %a); %r = extractvalue {T, i32} %p, 0",
];

const MIXED: &[(Type, &str)] = &[
    (F32, "%h = fptrunc T %a to half; %w = fpext half %h to T; %r = call T @llvm.fma(T %w, T %b, T %c)"),
    (F64, "%h = fptrunc T %a to float; %r = fpext float %h to T"),
    (F32, "%n = lshr i64 %x, 8; %byte = trunc i64 %n to i8; %r = uitofp i8 %byte to T"),
    (I32, "%p = and T %a, 16777215; %q = and T %b, 16777215; %m = mul T %p, %q; %r = add T %m, %c"),
    (I64, "%p = ashr T %a, 32; %q = ashr T %b, 32; %m = mul T %p, %q; %r = add T %m, %c"),
    (I64, "%n = and T %b, 63; %p = ashr T %a, %n; %r = and T %p, -4096"),
    (V2F16, "%p = shufflevector T %a, T %b, <2 x i32> <i32 1, i32 0>; %r = fmul T %p, <half 1.0, half -2.0>"),
    (V4I8, "%r = shufflevector T %a, T %b, <4 x i32> <i32 6, i32 0, i32 3, i32 5>"),
];

pub fn programs() -> Vec<Program> {
    let groups: [(&[Type], &[&str]); 4] = [
        (&[I16, I32, I64, V2I16, V4I8], INTEGER),
        (&[I16, I32, I64], SCALAR_INTEGER),
        (&[F16, F32, F64, V2F16, V2F32], FLOAT),
        (&[F32, F64], WIDE_FLOAT),
    ];
    let pairs = groups
        .into_iter()
        .flat_map(|(types, texts)| types.iter().flat_map(move |&ty| texts.iter().map(move |&text| (ty, text))));
    pairs.chain(MIXED.iter().copied()).map(|(ty, text)| Program { ty, text }).collect()
}

impl Program {
    /// From the i64s `%x`, `%y` and `%z` to the i64 `%result`. `E` is an element's type and `B` a comparison's.
    pub fn body(&self) -> String {
        let (ty, bits, class) = self.ty;
        let [narrow, widen] = if bits == 64 { ["bitcast"; 2] } else { ["trunc", "zext"] };
        let mut text = "entry:;".to_owned();
        for (from, to) in [('x', 'a'), ('y', 'b'), ('z', 'c')] {
            text += &format!("%{to}.bits = {narrow} i64 %{from} to i{bits}; %{to} = bitcast i{bits} %{to}.bits to T;");
        }
        text += self.text;
        // Machines differ in the bits of a NaN.
        text += match class {
            Class::Float => "; %nan = fcmp uno T %r, %r; %value = select B %nan, T splat (E 123.0), T %r;",
            Class::Integer => "; %value = bitcast T %r to T;",
        };
        text += &format!("%bits = bitcast T %value to i{bits}; %result = {widen} i{bits} %bits to i64");
        let (element, boolean) = match ty.trim_end_matches('>').split_once(" x ") {
            Some((count, element)) => (element, format!("{count} x i1>")),
            None => {
                let constants = text.split("splat (E ").enumerate();
                text = constants.map(|(index, part)| part.replacen(')', "", index.min(1))).collect();
                (ty, "i1".to_owned())
            }
        };
        text.replace('T', ty).replace('E', element).replace('B', &boolean).replace(';', "\n")
    }
}
