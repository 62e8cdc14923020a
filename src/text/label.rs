//! The attributes in a block's label, in and out.

use std::borrow::Cow;

use super::syntax::split;
use crate::mir::{Block, BlockAttributes, Function};

/// Reads what follows `bb.N`, such as `.loop (machine-block-address-taken, align 16)`.
pub(super) fn read_attributes(label: &str) -> BlockAttributes {
    let mut attributes = BlockAttributes::default();
    let Some(unclosed) = label.strip_suffix(')') else { return attributes };
    // A quoted name may hold a bracket.
    let after_name = unclosed.strip_prefix(".\"").and_then(|name| name.split_once('"')).map_or(unclosed, |it| it.1);
    let Some((_, list)) = after_name.split_once('(') else { return attributes };
    for attribute in split(list, ',') {
        let mut words = attribute.split_ascii_whitespace();
        match words.next() {
            Some("machine-block-address-taken" | "ir-block-address-taken") => attributes.is_address_taken = true,
            Some("inlineasm-br-indirect-target") => attributes.is_asm_goto_target = true,
            Some("align") => attributes.alignment = words.next().and_then(|bytes| bytes.parse().ok()),
            _ => {}
        }
    }
    attributes
}

/// What is printed after `bb.N`.
pub(super) fn label_text(function: &Function, block: Block) -> Cow<'_, str> {
    let data = function.block(block);
    if !data.label.is_empty() || data.attributes == BlockAttributes::default() {
        return function.text(data.label).into();
    }
    let mut list = Vec::new();
    if data.attributes.is_address_taken {
        list.push("machine-block-address-taken".to_owned());
    }
    if data.attributes.is_asm_goto_target {
        list.push("inlineasm-br-indirect-target".to_owned());
    }
    if let Some(bytes) = data.attributes.alignment {
        list.push(format!("align {bytes}"));
    }
    format!(" ({})", list.join(", ")).into()
}

#[cfg(test)]
mod tests {
    use super::read_attributes;

    #[test]
    fn the_name_of_a_block_is_no_attribute() {
        assert!(!read_attributes(".address-taken (%ir-block.3)").is_pinned());
        assert!(!read_attributes(".\"a (machine-block-address-taken, b\" (align 4)").is_pinned());
        let attributes = read_attributes(".b (ir-block-address-taken %ir-block.b, align 256)");
        assert!(attributes.is_address_taken && attributes.alignment == Some(256));
    }
}
