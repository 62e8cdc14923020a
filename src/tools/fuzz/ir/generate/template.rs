//! Fills the holes of a shape's template, which `shapes` describes.

use super::{Generator, pick};
use crate::tools::fuzz::ir::function::{Operation, Value};
use crate::tools::fuzz::ir::types::Type;

impl Generator<'_> {
    /// The operation is not in the function yet, but its operands are. The given ones fill the first holes that
    /// name only a type.
    pub(super) fn instantiate(&mut self, template: &str, result: Option<Type>, given: &[Value]) -> Operation {
        let expanded = self.expand_names(template, result.unwrap_or(Type::I32));
        let mut rest = expanded.as_str();
        let mut text = String::new();
        let mut operands = Vec::new();
        while let Some((before, after)) = rest.split_once('{') {
            let (hole, after) = after.split_once('}').expect("a template closes its holes");
            text += before;
            rest = after;
            if let Some(position) = hole.strip_prefix('=') {
                text += &format!("{{{position}}}");
            } else if let Some(name) = hole.strip_prefix("const ") {
                text += &self.constant(type_named(name)).text;
            } else if let Some(operand) = self.fill_operand(hole, given.get(operands.len())) {
                text += &format!("{{{}}}", operands.len());
                self.note_use(&operand);
                operands.push(operand);
            } else {
                text += &self.choose_word(hole);
            }
        }
        text += rest;
        Operation { id: self.new_id(), result, lines: text.split("; ").map(str::to_owned).collect(), operands }
    }

    /// Replaces the names that start with `$`.
    fn expand_names(&self, template: &str, ty: Type) -> String {
        let mask = if self.target.wave_size() == 64 { "i64" } else { "i32" };
        let mut text = template.to_owned();
        while let Some((before, after)) = text.split_once("$(") {
            let (element, after) = after.split_once(')').expect("a template closes its parentheses");
            text = format!("{before}{}{after}", ty.splat(element));
        }
        text.replace("$top", &ty.splat(&(ty.element_bits() - 1).to_string()))
            .replace("$tile", &format!("@tile.{}", self.tile_words))
            .replace("$words", &self.dynamic_words.to_string())
            .replace("$T", ty.name())
            .replace("$t", &ty.short_name())
            .replace("$E", ty.element().name())
            .replace("$e", &ty.element().short_name())
            .replace("$M", mask)
            .replace("$m", mask)
    }

    /// `None` if the hole is a choice of words.
    fn fill_operand(&mut self, hole: &str, given: Option<&Value>) -> Option<Value> {
        if let Some(numbers) = hole.strip_prefix("hidden ") {
            let number = self.choose_word(numbers).parse().expect("a template hides only numbers");
            return Some(self.hidden_word(number));
        }
        if let Some(name) = hole.strip_prefix("new ") {
            return Some(self.new_value(type_named(name)));
        }
        if let Some(name) = hole.strip_suffix('?') {
            return Some(self.value_or_constant(type_named(name)));
        }
        let ty = Type::from_short_name(hole)?;
        Some(given.cloned().unwrap_or_else(|| self.value(ty)))
    }

    fn choose_word(&mut self, hole: &str) -> String {
        if let Some((first, last)) = hole.split_once("..") {
            let [first, last] = [first, last].map(|end| end.parse::<u32>().expect("a range in a template has numbers"));
            return self.rng.u32(first..=last).to_string();
        }
        pick(&mut self.rng, &hole.split(',').collect::<Vec<_>>()).to_owned()
    }
}

fn type_named(name: &str) -> Type {
    Type::from_short_name(name).expect("a template names only known types")
}
