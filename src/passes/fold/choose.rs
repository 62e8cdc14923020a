//! The cost model: decides which operands get an instruction's literal and its places on the constant bus.
//!
//! A definition goes only when all its uses are folded. So each shared register has an account of how many
//! of its uses could be, and at what cost in bytes, and each instruction takes the offers that gain most.

use super::choice::{Choice, INSTRUCTION, MAX_WISHES, WORD};
use super::map::Map;
use super::{Spot, Surroundings};
use crate::edit::Editor;
use crate::mir::{IdVec, Inst, VReg};

/// What folding one use adds to the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Growth {
    /// A lone use is simply tried.
    #[default]
    NotAsked,
    Stuck,
    By(i32),
}

/// Of the uses of one register.
#[derive(Clone, Copy, Default)]
struct Account {
    foldable: u32,
    /// What folding them all adds.
    growth: i32,
}

/// An instruction that has offers and has taken none yet.
struct Contest {
    spot: Spot,
    /// Its place among the choices of this run, if it has been worked out in this run.
    choice: Option<u32>,
    wishes: [Option<(VReg, Growth)>; MAX_WISHES],
    /// The gains with which it last found nothing to take.
    refused: Option<[i32; MAX_WISHES]>,
    /// Its operands have other offers by now, so it has to be opened anew.
    is_outdated: bool,
}

pub(super) struct Chooser<'a> {
    accounts: IdVec<VReg, Account>,
    contests: Vec<Contest>,
    choices: Choices<'a>,
    /// Instructions that were edited elsewhere.
    forgotten: Vec<Inst>,
    /// Registers whose definitions were, so that their readers may have other offers.
    redefined: Vec<VReg>,
}

/// They last for one run, after which other edits may outdate them.
struct Choices<'a> {
    surroundings: &'a Surroundings<'a>,
    list: Vec<Choice<'a>>,
}

impl<'a> Choices<'a> {
    #[inline(never)]
    fn add(&mut self, editor: &Editor, map: &Map, spot: Spot) -> Option<u32> {
        self.list.push(Choice::new(editor, map, self.surroundings.target, spot)?);
        Some(self.list.len() as u32 - 1)
    }
}

impl<'a> Chooser<'a> {
    pub fn new(surroundings: &'a Surroundings<'a>) -> Self {
        let choices = Choices { surroundings, list: Vec::new() };
        Self { accounts: IdVec::default(), contests: Vec::new(), choices, forgotten: Vec::new(), redefined: Vec::new() }
    }

    pub fn forget(&mut self, inst: Inst) {
        self.forgotten.push(inst);
    }

    pub fn reconsider(&mut self, vregs: impl Iterator<Item = VReg>) {
        self.redefined.extend(vregs);
    }

    /// Lets each instruction choose: the `new` ones, and earlier ones whose gains have changed since.
    /// Those that take something or are outdated leave, and are added to `edited`.
    pub fn run(&mut self, editor: &mut Editor, map: &Map, new: &mut Vec<Spot>, edited: &mut Vec<Spot>) {
        let Self { accounts, contests, choices, forgotten, redefined } = self;
        let live = &choices.surroundings.live;
        forgotten.sort_unstable();
        redefined.sort_unstable();
        contests.retain(|contest| {
            let stays = editor.function.block_of(contest.spot.inst).is_some()
                && forgotten.binary_search(&contest.spot.inst).is_err();
            let starts_anew =
                stays && contest.wishes.iter().flatten().any(|wish| redefined.binary_search(&wish.0).is_ok());
            new.extend(starts_anew.then_some(contest.spot));
            (stays && !starts_anew) || contest.withdraw(accounts)
        });
        forgotten.clear();
        redefined.clear();
        choices.list.clear();
        choices.list.reserve(new.len());
        contests.reserve(new.len());
        contests.extend(new.drain(..).filter_map(|spot| Contest::new(editor, map, choices, spot)));
        if contests.is_empty() {
            return;
        }
        accounts.grow(editor.function.regs.len(), Account::default());
        contests.iter_mut().for_each(|contest| contest.report_growth(editor, map, choices, accounts));
        contests.retain_mut(|contest| {
            let gains = contest.gains(editor, map, accounts).filter(|&gains| contest.refused != Some(gains));
            let took = gains.and_then(|gains| {
                contest.refused = Some(gains);
                contest.choice(editor, map, choices)?.take_best(editor, live, gains)
            });
            contest.choice = None;
            if took.is_none() && !contest.is_outdated {
                return true;
            }
            edited.push(contest.spot);
            contest.withdraw(accounts)
        });
    }
}

impl Contest {
    #[inline]
    fn new(editor: &Editor, map: &Map, choices: &mut Choices, spot: Spot) -> Option<Self> {
        let index = choices.add(editor, map, spot)?;
        let wished = choices.list[index as usize].wished();
        let wishes = std::array::from_fn(|index| Some((wished[index]?, Growth::NotAsked)));
        Some(Self { spot, choice: Some(index), wishes, refused: None, is_outdated: false })
    }

    /// The choice as it is now, if it is still about the same registers.
    #[inline]
    fn choice<'c, 'a>(&mut self, editor: &Editor, map: &Map, choices: &'c mut Choices<'a>) -> Option<&'c Choice<'a>> {
        if self.choice.is_none() {
            let wished = self.wishes.map(|wish| wish.map(|wish| wish.0));
            self.choice =
                choices.add(editor, map, self.spot).filter(|&at| choices.list[at as usize].wished() == wished);
            self.is_outdated = self.choice.is_none();
        }
        Some(&choices.list[self.choice? as usize])
    }

    #[inline]
    fn report_growth(
        &mut self,
        editor: &Editor,
        map: &Map,
        choices: &mut Choices,
        accounts: &mut IdVec<VReg, Account>,
    ) {
        let live = &choices.surroundings.live;
        for index in 0..MAX_WISHES {
            let Some((vreg, Growth::NotAsked)) = self.wishes[index].filter(|wish| editor.uses.count(wish.0) > 1) else {
                continue;
            };
            let sharers = self.wishes.iter().flatten().filter(|other| other.0 == vreg).count() as i32;
            let growth = self
                .choice(editor, map, choices)
                .and_then(|choice| choice.alone(editor, live, vreg))
                .map(|growth| growth / sharers);
            self.wishes[index] = Some((vreg, growth.map_or(Growth::Stuck, Growth::By)));
            accounts[vreg].foldable += u32::from(growth.is_some());
            accounts[vreg].growth += growth.unwrap_or(0);
        }
    }

    /// Takes back what it reported. Returns `false`, for `retain`.
    fn withdraw(&self, accounts: &mut IdVec<VReg, Account>) -> bool {
        for &(vreg, growth) in self.wishes.iter().flatten() {
            if let Growth::By(growth) = growth {
                accounts[vreg].foldable -= 1;
                accounts[vreg].growth -= growth;
            }
        }
        false
    }

    /// What each wish gains when it is granted. `None` if all are stuck.
    fn gains(&self, editor: &Editor, map: &Map, accounts: &IdVec<VReg, Account>) -> Option<[i32; MAX_WISHES]> {
        let (mut gains, mut is_stuck) = ([0; MAX_WISHES], true);
        for (gain, wish) in gains.iter_mut().zip(&self.wishes) {
            let Some((vreg, growth)) = *wish else { break };
            let (count, account) = (editor.uses.count(vreg), accounts[vreg]);
            let entry = map.get(vreg).filter(|_| !editor.function.regs[vreg].tracked);
            // What is saved when the definition goes.
            let worth = entry.map_or(0, |entry| i32::from(entry.bits.div_ceil(32)) * (INSTRUCTION + WORD) + WORD);
            *gain = match growth {
                _ if count == 1 => worth,
                Growth::By(own) if account.foldable >= count && worth >= account.growth => {
                    own + (worth - account.growth) / count as i32 + 1
                }
                Growth::By(_) => 0,
                _ => continue,
            };
            is_stuck = false;
        }
        (!is_stuck).then_some(gains)
    }
}
