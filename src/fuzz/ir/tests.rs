//! Tests of the generator and the reducer that need no LLVM.
