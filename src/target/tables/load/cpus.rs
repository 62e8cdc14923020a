//! Loads features, CPUs and limits.

use super::super::{Condition, Cpu, FeatureId, LimitRule, Tables};
use super::schema::{self, TableFile};
use super::{Loaded, declared_twice, each, intern, mistake, unknown};

const MAX_BUS: u8 = 4;

pub(super) fn add(tables: &mut Tables, file: &TableFile) -> Loaded {
    for feature in &file.features {
        intern(&mut tables.feature_names, feature)?;
    }
    each("cpus", &file.cpus, |cpu| {
        if tables.cpus.iter().any(|known| known.name == cpu.name) {
            return Err(declared_twice("CPU", &cpu.name));
        }
        let features = features_of(tables, &cpu.features)?;
        tables.cpus.push(Cpu { name: cpu.name.clone(), features });
        Ok(())
    })?;
    for group in &file.exclusive_features {
        let group = group.iter().map(|name| feature(tables, name)).collect::<Loaded<_>>()?;
        tables.exclusive_features.push(group);
    }
    if let Some(name) = &file.default_cpu {
        if !tables.cpus.iter().any(|cpu| cpu.name == *name) {
            return Err(unknown("CPU", name));
        }
        tables.default_cpu.clone_from(name);
    }
    each("limits", &file.limits, |rule| add_limits(tables, rule))
}

/// Reads a CPU's list in order. An earlier CPU's name brings its features, and a `-` takes one away.
fn features_of(tables: &mut Tables, words: &[String]) -> Loaded<Vec<FeatureId>> {
    let mut features = Vec::new();
    for word in words {
        if let Some(name) = word.strip_prefix('-') {
            let dropped = feature(tables, name)?;
            features.retain(|&it| it != dropped);
            continue;
        }
        let named = intern(&mut tables.feature_names, word)?;
        // Where a CPU has a feature of its own name, the word means that feature.
        let parent = tables.cpus.iter().find(|cpu| cpu.name == *word && !cpu.features.contains(&named));
        for &added in parent.iter().flat_map(|cpu| &cpu.features).chain([&named]) {
            let alternatives = || tables.exclusive_features.iter().filter(|group| group.contains(&added)).flatten();
            features.retain(|it| *it != added && !alternatives().any(|alternative| alternative == it));
            features.push(added);
        }
    }
    Ok(features)
}

fn add_limits(tables: &mut Tables, rule: &schema::LimitRule) -> Loaded {
    let set = &rule.set;
    if set.wave_size.is_some_and(|lanes| lanes != 32 && lanes != 64) {
        return Err(mistake("wave_size", "a wave has 32 or 64 lanes"));
    }
    if set.constant_bus.is_some_and(|places| places > MAX_BUS) {
        return Err(mistake("constant_bus", format!("the bus has {MAX_BUS} places at most")));
    }
    if set.inline_integers.is_some_and(|[least, greatest]| least > greatest) {
        return Err(mistake("inline_integers", "`inline_integers` is the least, then the greatest"));
    }
    let roles = [
        &set.exec,
        &set.carry,
        &set.listed_carry,
        &set.condition,
        &set.index,
        &set.float_mode,
        &set.null,
        &set.narrow_only,
    ];
    if let Some(name) = roles.into_iter().flatten().find(|name| tables.registers.special_names.find(name).is_none()) {
        return Err(unknown("special register", name));
    }
    if let Some(name) = set.scratch_resource.as_ref().filter(|name| tables.registers.find(name).is_none()) {
        return Err(unknown("register", name));
    }
    if set.address_halves.as_ref().is_some_and(|flags| flags.len() != 2) {
        return Err(mistake(
            "address_halves",
            "`address_halves` is the flag of the low half, then that of the high one",
        ));
    }
    tables.limit_rules.push(LimitRule { when: condition(tables, &rule.when)?, set: set.clone() });
    Ok(())
}

fn feature(tables: &Tables, name: &str) -> Loaded<FeatureId> {
    tables.feature_names.find(name).ok_or_else(|| unknown("feature", name))
}

/// Reads features that must be present, or with a `-` in front absent.
pub(super) fn condition(tables: &Tables, words: &[String]) -> Loaded<Condition> {
    let terms = words.iter().map(|word| match word.strip_prefix('-') {
        Some(name) => Ok((feature(tables, name)?, false)),
        None => Ok((feature(tables, word)?, true)),
    });
    terms.collect::<Loaded<_>>().map(Condition)
}
