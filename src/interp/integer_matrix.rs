//! The integer forms of WMMA, laid out over the lanes as the RDNA manuals say.

use super::lanes::{Partial, Value, lanes_of, ones, signed};
use super::machine::Machine;
use super::program::{IntegerMatrix, Source};

const SIZE: usize = 16;

impl Machine<'_> {
    /// Each lane's elements in a row, with 0 for the lanes outside the mask, and the lanes that have an undefined one.
    fn integers(&mut self, words: &[Source], bits: u32, is_signed: bool, mask: u64) -> (Vec<Vec<i64>>, u64) {
        let mut elements = vec![Vec::new(); 64];
        let mut undefined = 0;
        for word in words {
            self.registers.read(word, mask, &mut self.result);
            undefined |= self.result.undefined.nonzero(mask);
            for lane in lanes_of(mask) {
                let fields =
                    (0..32).step_by(bits as usize).map(|shift| self.result.bits.get(lane) >> shift & ones(bits));
                elements[lane].extend(fields.map(|field| if is_signed { signed(field, bits) } else { field as i64 }));
            }
        }
        (elements, undefined)
    }

    pub(super) fn integer_matrix_product(&mut self, matrix: &IntegerMatrix, seen: u64) {
        let exec = self.exec;
        let (a, a_undefined) = self.integers(&matrix.a, matrix.bits, matrix.are_signed[0], seen);
        let (b, b_undefined) = self.integers(&matrix.b, matrix.bits, matrix.are_signed[1], seen);
        let (addends, c_undefined) = self.integers(&matrix.c, 32, true, exec);
        let undefined = if a_undefined | b_undefined == 0 { c_undefined } else { exec };
        // A row of a factor fills one lane, or is spread over the lanes that are 16 apart.
        let parts = (matrix.depth * matrix.bits as usize).div_ceil(32 * matrix.a.len());
        let groups = SIZE / matrix.c.len();
        let mut value = Value::default();
        for (register, place) in matrix.result.words().enumerate() {
            value.set_each(exec, |lane| {
                let group = lane / SIZE;
                let row = match matrix.interleaves_rows {
                    true => register * groups + group,
                    false => register + 8 * (group % 2) + 4 * (group / 2),
                };
                let mut sum = addends[lane][register];
                for start in (0..parts).map(|part| part * SIZE) {
                    sum += a[start + row].iter().zip(&b[start + lane % SIZE]).map(|(x, y)| x * y).sum::<i64>();
                }
                let sum = if matrix.saturates { sum.clamp(i32::MIN.into(), i32::MAX.into()) } else { sum };
                Partial { bits: sum as u64 & ones(32), undefined: (undefined >> lane & 1).wrapping_neg() }
            });
            self.registers.write(place, &value, exec);
        }
    }
}
