//! FileCheck's verdicts on small cases. `cargo test` holds mirfold to them, and the LLVM tests hold FileCheck to them.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Options (split at spaces), checks and input.
pub type Case = (&'static str, &'static str, &'static str);

pub const PASSING: &[Case] = &[
    // Finding directives
    ("", "CHECK: b", "abc"),
    ("", "; text CHECK:b", "b"),
    ("", "CHECK: a\nXCHECK: z\nX-CHECK: z\n_CHECK: z\nCHECKS: z\nCHECK : z\nCHECK-FOO: z\ncheck: z", "a"),
    ("", "CHECK: a\nCOM: CHECK: z\nRUN: CHECK: z", "a"),
    ("", "CHECK: a COM: b", "a COM: b"),
    ("", "CHECK: a\r\nCHECK-NEXT: b{{$}}\r\n", "a\r\nb\r\n"),
    ("", "\u{feff}CHECK: é{{..$}}", "éé"),
    ("", "CHECK{LITERAL}: [[a]] {{b}}\nCHECK-NEXT{ LITERAL }: [[", "[[a]] {{b}}\n[["),
    ("--check-prefix=A", "A: a\nCHECK: z", "a"),
    ("-check-prefix A -check-prefix B", "A: a\nB-NEXT: b", "a\nb"),
    ("--check-prefixes=A,AB", "A: a\nAB: b", "a b"),
    ("--check-prefixes=A,B --allow-unused-prefixes", "A: a", "a"),
    ("--comment-prefixes=NOTE", "CHECK: a\nNOTE: CHECK: z", "a"),
    // Whitespace
    ("", "CHECK:   a \t b  ", "a\tb"),
    ("", "CHECK: a\nCHECK-NEXT: {{  $}}\nCHECK-NEXT: b", "a\n    \nb"),
    ("--strict-whitespace", "CHECK:  a  b ", "a  b"),
    ("--match-full-lines", "CHECK: a b", "x\n  a  b \n"),
    ("--match-full-lines --strict-whitespace", "CHECK: a ", " a \n"),
    ("--match-full-lines", "CHECK{LITERAL}: a", "ab"),
    ("--allow-empty", "CHECK-NOT: a", ""),
    // Order
    ("", "CHECK: a\nCHECK: b", "ab"),
    ("", "CHECK: a\nCHECK-NEXT: b", "a x\ny b"),
    ("", "CHECK: a\nCHECK-NEXT: b", "a\rb"),
    ("", "CHECK: a\nCHECK-SAME: b\nCHECK-SAME: {{^}}c", "a bc"),
    ("", "CHECK: a\nCHECK-EMPTY:\nCHECK-EMPTY:\nCHECK-NEXT: b", "a x\n\n\nb"),
    ("", "CHECK: a\nCHECK-EMPTY:\n", "a\n"),
    ("", "CHECK-COUNT-2: a", "a a a"),
    ("", "CHECK-COUNT-2: a\nCHECK-NEXT: b", "a\nx\na\nb"),
    ("", "CHECK-NOT: x\nCHECK-COUNT-2: a", "a x a"),
    ("", "CHECK: a\nCHECK-NOT: x\nCHECK: b", "x a b x"),
    ("", "CHECK: a\nCHECK-NOT: ab", "ab"),
    ("", "CHECK-DAG: b\nCHECK-DAG: a\nCHECK: c", "a b c"),
    ("", "CHECK-DAG: a\nCHECK-DAG: a", "a a"),
    ("", "CHECK-DAG: ab\nCHECK-DAG: bc", "abc bc"),
    ("", "CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: c\nCHECK-DAG: b", "a b x c"),
    ("", "CHECK: s\nCHECK-DAG: b\nCHECK-DAG: a\nCHECK-NEXT: c", "s\na\nb\nc"),
    ("", "CHECK-LABEL: f\nCHECK-NOT: x\nCHECK-LABEL: g\nCHECK: x", "f\ng\nx"),
    ("", "CHECK-LABEL: f{{[0-9]}}\nCHECK-NEXT: a", "f\nf1\na"),
    ("--implicit-check-not=x", "CHECK: a\nCHECK: x", "a x b"),
    ("--implicit-check-not=x", "CHECK-DAG: a", "a x"),
    ("--implicit-check-not=x", "CHECK-LABEL: f\nCHECK-LABEL: g", "f g"),
    ("--implicit-check-not=x", "no checks", "a"),
    // Regular expressions
    ("", "CHECK: a{{b|c}}d", "acd"),
    ("", "CHECK: {{a|ab}}\nCHECK-NOT: b", "ab"),
    ("", "CHECK: {{^a$}}", "b\na\nc"),
    ("", "CHECK: a{{[[:space:]]+}}b", "a \n b"),
    ("", "CHECK: {{^[[:alpha:]][[:digit:]][[:xdigit:]][[:punct:]][[:upper:]]$}}", "a1f%Z"),
    ("", r"CHECK: {{\d\s\.\$}}", "ds.$"),
    ("", r"CHECK: {{^[\d]+$}}", r"d\d"),
    ("", "CHECK: {{^[]a-]+[^]][a&&b~~[]+$}}", "]-ax&~["),
    ("", "CHECK: {{^(a{2,3})b{2}c{1,}$}}", "aaabbc"),
    ("", "CHECK: {{a{b}c()}}", "a{b}c"),
    ("", "CHECK: {{[[:<:]]a[[:>:]]}}", "b a c"),
    ("", "CHECK: a.*(b) {{c}}", "a.*(b) c"),
    ("", "CHECK: {{.*}}", "\n"),
    // Variables
    ("", "CHECK: [[R:%[0-9]+]] =\nCHECK: use [[R]]", "%12 =\nuse %12"),
    ("", "CHECK: [[R:%[0-9]+]] =\nCHECK: use [[R]]", "%1 =\nuse %12"),
    ("", "CHECK: [[R:[a-z]+]] = [[R]]", "a = b\nxc = c"),
    ("", "CHECK: [[A:a|ab]]\nCHECK: <[[A]]>", "ab <ab>"),
    ("", "CHECK: [[A:.*]],[[B:.*]]\nCHECK: <[[A]]|[[B]]>", "a,b,c\n<a,b|c>"),
    ("", "CHECK: [[A:a|ab]][[B:bcd|c]]\nCHECK: <[[A]]>", "abcd <a>"),
    ("", "CHECK: [[A:a]]\nCHECK: [[A]][[A:b]][[A]]\nCHECK: <[[A]]>", "a abb <b>"),
    ("", "CHECK: a[[E:]]b\nCHECK: c[[E]]d", "ab cd"),
    ("", "CHECK: v[[[N:[0-9]]]:[[N]]]", "v[3:3]"),
    ("", "CHECK: [[A:a]]{{b|b}}{{(c)(d)(e)(f)(g)(h)}}[[J:j]][[J]]", "abcdefghjj"),
    ("", "CHECK-DAG: x[[A:.]]\nCHECK-DAG: y[[A]]", "y2 y1 x1"),
    ("", "CHECK-NOT: [[A]]\nCHECK: x[[A:.]]", "2 x1"),
    ("", "\nCHECK: [[@LINE]] [[@LINE+10]] [[@LINE-1]]", "2 12 1"),
    ("", "CHECK: [[A:a]]\nCHECK-LABEL: f\nCHECK: [[A]]", "a f a"),
    ("--enable-var-scope", "CHECK: [[$A:a]]\nCHECK-LABEL: f\nCHECK: [[$A]]", "a f a"),
    ("--enable-var-scope -DA=a", "CHECK: [[A]]\nCHECK-LABEL: f", "a f"),
    ("-DA=a=b -DE=", "CHECK: <[[A]][[E]]>", "<a=b>"),
    ("-DA=a -DA=b", "CHECK: [[A]]", "a"),
];

pub const FAILING: &[Case] = &[
    // Finding directives
    ("", "CHECK: B", "abc"),
    ("", "no checks", "a"),
    ("", "CHECK:", "a"),
    ("", "CHECK: a\nCOM-NEXT: CHECK: z", "a"),
    ("", "CHECK: a\n.CHECK: z", "a"),
    ("", "CHECK: a\nCHECK_NEXT: b", "a\nb"),
    ("", "CHECK: a\nCHECK-DAG-NOT: z", "a"),
    ("", "CHECK: a\nCHECK-NOT-NEXT: z", "a"),
    ("", "CHECK{LITERAL}: {{a}}", "a"),
    ("--check-prefixes=A,B", "A: a", "a"),
    ("--check-prefixes=A,B --allow-unused-prefixes", "C: a", "a"),
    ("--check-prefixes=A,A", "A: a", "a"),
    ("--check-prefix=A,B", "A: a\nB: b", "a b"),
    ("--check-prefix=COM", "COM: a", "a"),
    ("--check-prefix=A.B", "A.B: a", "a"),
    ("--comment-prefixes=NOTE", "CHECK: a\nCOM: CHECK: z", "a"),
    // Whitespace
    ("", "CHECK: a b", "ab"),
    ("", "CHECK: a b", "a\nb"),
    ("", "CHECK: a{{$}}", "a \n"),
    ("--strict-whitespace", "CHECK: a b", "a  b"),
    ("--match-full-lines", "CHECK: a", "a b"),
    ("--match-full-lines", "CHECK-NOT: a", "a b"),
    ("--match-full-lines --strict-whitespace", "CHECK: a", "a"),
    ("", "CHECK-NOT: a", ""),
    // Order
    ("", "CHECK: b\nCHECK: a", "ab"),
    ("", "CHECK: ab\nCHECK: bc", "abc"),
    ("", "CHECK-NEXT: a", "\na"),
    ("", "CHECK-DAG: a\nCHECK-NEXT: b", "a\nb"),
    ("", "CHECK: a\nCHECK-NEXT: b", "a b\nb"),
    ("", "CHECK: a\nCHECK-NEXT: b", "a\n\nb"),
    ("", "CHECK: a\nCHECK-NEXT: b", "a\na\nb"),
    ("", "CHECK: a\nCHECK-NEXT: {{^$}}", "a\n\nb"),
    ("", "CHECK: a\nCHECK-SAME: b", "a\nb"),
    ("", "CHECK: a\nCHECK-EMPTY:\n", "a\n \nb"),
    ("", "CHECK: a\nCHECK-EMPTY:\n", "a\nb\n\n"),
    ("", "CHECK: a\nCHECK-EMPTY: b", "a\n\nb"),
    ("", "CHECK-COUNT-3: a", "a a"),
    ("", "CHECK-COUNT-0: a", "a"),
    ("", "CHECK-COUNT-2x: a", "a a"),
    ("", "CHECK-COUNT-2: a\nCHECK-NOT: a", "a a a"),
    ("", "CHECK: a\nCHECK-NOT: x\nCHECK: b", "a x b"),
    ("", "CHECK-NOT: x\nCHECK: a", "x a"),
    ("", "CHECK: a\nCHECK-NOT: x\nCHECK-NEXT: b", "a\nx b"),
    ("", "CHECK-DAG: a\nCHECK-DAG: a", "a"),
    ("", "CHECK-DAG: ab\nCHECK-DAG: bc", "abc"),
    ("", "CHECK-DAG: a\nCHECK-DAG: b\nCHECK: c", "a c b"),
    ("", "CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b", "a x b"),
    ("", "CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b", "b a"),
    ("", "CHECK-LABEL: f\nCHECK: x\nCHECK-LABEL: g", "f\ng\nx\ng"),
    ("", "CHECK-LABEL: f\nCHECK: g\nCHECK-LABEL: g", "f\ng\ng"),
    ("", "CHECK-LABEL: f\nCHECK-NOT: x\nCHECK-LABEL: g", "f\nx\ng"),
    ("", "CHECK-LABEL: [[F:f]]", "f"),
    ("--implicit-check-not=x", "CHECK: a", "x a"),
    ("--implicit-check-not=x", "CHECK-LABEL: a", "a x"),
    ("--implicit-check-not=y --implicit-check-not={{[0-9]}}", "CHECK: a\nCHECK: b", "a 1 b"),
    ("--implicit-check-not=x --check-prefix=A", "no checks", "a"),
    // Regular expressions
    ("", "CHECK: a{{b|c}}d", "ab"),
    ("", "CHECK: {{a|ab}}\nCHECK: b", "ab"),
    ("", "CHECK: a{{.*}}b", "a\nb"),
    ("", "CHECK: a{{[^x]}}b", "a\nb"),
    ("", r"CHECK: {{\d}}", "1"),
    ("", "CHECK: {{a", "{{a"),
    ("", "CHECK: a{{}}", "a"),
    ("", "CHECK: {{a{2}}}", "aa}"),
    ("", "CHECK: {{a+?}}", "a"),
    ("", "CHECK: {{(a|)}}", "a"),
    ("", "CHECK: {{(?:a)}}", "a"),
    ("", "CHECK: {{a)}}", "a)"),
    ("", "CHECK: {{[b-a]|a}}", "a"),
    ("", "CHECK: {{[[:word:]]}}", "a"),
    ("", "CHECK: {{(a{0,256})}}", "a"),
    ("", "CHECK: {{[[:<:]]a}}", "ba"),
    // Variables
    ("", "CHECK: [[R:%[0-9]+]] =\nCHECK: use [[R]]", "%1 =\n%2 =\nuse %2"),
    ("", "CHECK: [[R:[a-z]+]] = [[R]]", "a = b"),
    ("", "CHECK: [[A:a.]]\nCHECK: [[A]]", "a. ab"),
    ("", "CHECK: [[A:a|ab]]\nCHECK: <[[A]]>", "ab <a>"),
    ("", "CHECK: [[A:a]]{{b|b}}{{(c)(d)(e)(f)(g)(h|i)}}[[J:j]][[J]]", "abcdefghjj"),
    ("", "CHECK: a[[U]]", "a"),
    ("", "CHECK: a\nCHECK-NOT: [[U]]", "a"),
    ("", "CHECK: [[1A:a]]", "a"),
    ("", "CHECK: [[A :a]]", "a"),
    ("", "CHECK: [[A:a", "[[A:a"),
    ("", "CHECK: [[@LINE]]", "2"),
    ("", "CHECK: [[@LINE + 1]]", "2"),
    ("--enable-var-scope", "CHECK: [[A:a]]\nCHECK-LABEL: f\nCHECK: [[A]]", "a f a"),
    ("-DA=a", "CHECK: [[A]]", "b"),
    ("-DE=", "CHECK: [[E]]", "a"),
    ("-DA", "CHECK: a", "a"),
];

/// The cases on which `passes` gives the wrong verdict. It gets a directory with the files `checks` and `input`.
pub fn disagreements(passes: impl Fn(&Path, &str) -> bool) -> Vec<String> {
    let directory = tempfile::tempdir().unwrap();
    let cases = PASSING.iter().map(|case| (case, true)).chain(FAILING.iter().map(|case| (case, false)));
    let wrong = cases.filter(|&(&(options, checks, input), expected)| {
        fs::write(directory.path().join("checks"), checks).unwrap();
        fs::write(directory.path().join("input"), input).unwrap();
        passes(directory.path(), options) != expected
    });
    wrong.map(|(case, expected)| format!("{case:?} should {}", if expected { "pass" } else { "fail" })).collect()
}

/// Our own verdict. Anything but a plain pass or failure is an error, so an unsupported case counts as neither.
pub fn mirfold_passes(directory: &Path, options: &str) -> bool {
    let test = directory.join("case.mir");
    fs::write(&test, format!("# RUN: FileCheck %S/checks --input-file %S/input {options}\n")).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_mirfold")).arg("test").arg(&test).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("passed: 1") || report.contains("failed: 1"), "no verdict: {output:?}");
    output.status.success()
}
