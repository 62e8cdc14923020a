//! Spares each example in the documentation the same few lines of preparation.

/// A tested example, given line by line. It can use four variables: `text` is the file of the crate's first example,
/// `target` is gfx900, `function` is read from that text, and `builder` has started an empty function.
macro_rules! example {
    ($($line:literal)*) => {
        concat!(
            "\n```\n",
            r#"# let text = "name: add_seven\nbody: |\n  bb.0:\n    liveins: $vgpr0\n    %0:vgpr_32 = COPY $vgpr0\n"#,
            r#"    %1:sreg_32 = S_MOV_B32 7\n    %2:vgpr_32 = V_ADD_U32_e64 %1, %0, 0, implicit $exec\n"#,
            r#"    S_ENDPGM 0, implicit %2\n";"#,
            "\n# let target = mirfold::Architecture::amdgpu().target(\"gfx900\", \"\")?;\n",
            "# let mut function = mirfold::MirFile::parse(text)?.function(0, &target)?;\n",
            "# let mut builder = mirfold::Builder::new(\"kernel\", &target);\n",
            $($line, "\n",)*
            "# Ok::<(), Box<dyn std::error::Error>>(())\n```",
        )
    };
}
