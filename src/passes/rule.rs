//! The rules that passes count. `docs/rules.md` has an example and the conditions of each.

macro_rules! rules {
    ($($rule:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Rule {
            $($rule,)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$rule => $name,)*
                }
            }
        }
    };
}

rules! {
    DeadMove "dead-move",
    DeadCode "dead-code",
}
