//! Loads twins, and gathers those that compute one function into families.

use super::super::{Opcode, Relation, Tables, TwinGroup};
use super::schema::Twins;
use super::{Loaded, mistake, unknown};

const MAX_FAMILY: usize = 16;

pub(super) fn add(tables: &mut Tables, twins: &Twins) -> Loaded {
    for pair in twins.same.windows(2) {
        join(tables, &pair[0], &pair[1], TwinKind::Same)?;
    }
    if let Some([first, second]) = &twins.swapped {
        join(tables, first, second, TwinKind::Swapped)?;
    }
    let pairs = [
        (Relation::Negated, &twins.negated),
        (Relation::HighHalf, &twins.high_half),
        (Relation::ScalarAddress, &twins.scalar_address),
        (Relation::Untied, &twins.untied),
        (Relation::StoresHighHalf, &twins.stores_high_half),
    ];
    for (relation, pair) in pairs {
        let Some([first, second]) = pair else { continue };
        let [first, second] = [find(tables, first)?, find(tables, second)?];
        tables.pairs.push((relation, [first, second]));
        if relation == Relation::Negated {
            tables.pairs.push((relation, [second, first]));
        }
    }
    Ok(())
}

#[derive(PartialEq)]
enum TwinKind {
    Same,
    Swapped,
}

fn find(tables: &Tables, name: &str) -> Loaded<Opcode> {
    tables
        .opcode_names
        .find(name)
        .map(Opcode)
        .filter(|opcode| !opcode.is_generic())
        .ok_or_else(|| unknown("opcode", name))
}

/// The opcode's family, which is founded if need be, and its mark there.
fn membership(tables: &mut Tables, opcode: Opcode) -> (usize, bool) {
    let family = tables.family_of(opcode).unwrap_or_else(|| {
        tables.families.push(TwinGroup(vec![(opcode, false)]));
        tables.opcode_families.set(opcode.0.into(), tables.families.len());
        tables.families.len() - 1
    });
    (family, tables.families[family].0.contains(&(opcode, true)))
}

fn join(tables: &mut Tables, first: &str, second: &str, kind: TwinKind) -> Loaded {
    let (kept, kept_mark) = membership(tables, find(tables, first)?);
    let (merged, merged_mark) = membership(tables, find(tables, second)?);
    let flip = kept_mark ^ merged_mark ^ (kind == TwinKind::Swapped);
    if kept == merged {
        let cause = format!("`{first}` and `{second}` are already twins in the other order");
        return if flip { Err(mistake(second, cause)) } else { Ok(()) };
    }
    for (opcode, mark) in std::mem::take(&mut tables.families[merged].0) {
        tables.opcode_families.set(opcode.0.into(), kept + 1);
        tables.families[kept].0.push((opcode, mark ^ flip));
    }
    if tables.families[kept].0.len() > MAX_FAMILY {
        return Err(mistake(second, format!("`{second}` has more than {MAX_FAMILY} twins")));
    }
    Ok(())
}
