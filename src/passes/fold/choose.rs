//! The cost model: decides which operands get an instruction's literal and its places on the constant bus.
//!
//! A definition goes only when all its uses are folded. So each shared register has an account of how many
//! of its uses could be, and at what cost in bytes, and each instruction takes the offers that gain most.

use super::choice::{Choice, INSTRUCTION, MAX_WISHES, WORD};
use super::map::Map;
use super::{LiveFlags, Spot};
use crate::mir::{IdVec, Inst, VReg};
use crate::passes::editor::Editor;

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
    /// `None` once other edits may have outdated it.
    choice: Option<Box<Choice>>,
    wishes: [Option<(VReg, Growth)>; MAX_WISHES],
    /// The gains with which it last found nothing to take.
    refused: Option<[i32; MAX_WISHES]>,
    /// Its operands have other offers by now, so it has to be opened anew.
    is_outdated: bool,
}

#[derive(Default)]
pub(super) struct Chooser {
    accounts: IdVec<VReg, Account>,
    contests: Vec<Contest>,
    /// Instructions that were edited elsewhere.
    forgotten: Vec<Inst>,
}

impl Chooser {
    pub fn forget(&mut self, inst: Inst) {
        self.forgotten.push(inst);
    }

    /// Lets each instruction choose: the `new` ones, and earlier ones whose gains have changed since.
    /// Those that take something or are outdated leave, and are added to `edited`.
    pub fn run(
        &mut self,
        editor: &mut Editor,
        map: &Map,
        live: &LiveFlags,
        new: impl Iterator<Item = Spot>,
        edited: &mut Vec<Spot>,
    ) {
        let Self { accounts, contests, forgotten } = self;
        forgotten.sort_unstable();
        contests.retain(|contest| {
            let stays = editor.function.block_of(contest.spot.inst).is_some()
                && forgotten.binary_search(&contest.spot.inst).is_err();
            stays || contest.withdraw(accounts)
        });
        forgotten.clear();
        contests.extend(new.filter_map(|spot| Contest::new(editor, map, spot)));
        if contests.is_empty() {
            return;
        }
        accounts.grow(editor.function.regs.len(), Account::default());
        contests.iter_mut().for_each(|contest| contest.report_growth(editor, map, live, accounts));
        contests.retain_mut(|contest| {
            let gains = contest.gains(editor, map, accounts).filter(|&gains| contest.refused != Some(gains));
            let took = gains.and_then(|gains| {
                contest.refused = Some(gains);
                contest.choice(editor, map)?.take_best(editor, live, gains)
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
    fn new(editor: &Editor, map: &Map, spot: Spot) -> Option<Self> {
        let choice = Box::new(Choice::new(editor, map, spot)?);
        let wishes = std::array::from_fn(|index| Some((choice.wishes.get(index)?.vreg, Growth::NotAsked)));
        Some(Self { spot, choice: Some(choice), wishes, refused: None, is_outdated: false })
    }

    /// The choice as it is now, if it is still about the same registers.
    fn choice(&mut self, editor: &Editor, map: &Map) -> Option<&Choice> {
        if self.choice.is_none() {
            let wished = || self.wishes.iter().flatten().map(|wish| wish.0);
            let is_alike = |choice: &Choice| choice.wishes.iter().map(|wish| wish.vreg).eq(wished());
            self.choice = Choice::new(editor, map, self.spot).filter(is_alike).map(Box::new);
            self.is_outdated = self.choice.is_none();
        }
        self.choice.as_deref()
    }

    fn report_growth(&mut self, editor: &Editor, map: &Map, live: &LiveFlags, accounts: &mut IdVec<VReg, Account>) {
        for index in 0..MAX_WISHES {
            let Some((vreg, Growth::NotAsked)) = self.wishes[index].filter(|wish| editor.uses.count(wish.0) > 1) else {
                continue;
            };
            let sharers = self.wishes.iter().flatten().filter(|other| other.0 == vreg).count() as i32;
            let growth = self
                .choice(editor, map)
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
        let gains = self.wishes.map(|wish| {
            let (vreg, growth) = wish?;
            let (count, account) = (editor.uses.count(vreg), accounts[vreg]);
            let entry = map.get(vreg).filter(|_| !editor.function.regs[vreg].tracked);
            // What is saved when the definition goes.
            let worth = entry.map_or(0, |entry| i32::from(entry.bits.div_ceil(32)) * (INSTRUCTION + WORD) + WORD);
            match growth {
                _ if count == 1 => Some(worth),
                Growth::By(own) if account.foldable >= count && worth >= account.growth => {
                    Some(own + (worth - account.growth) / count as i32 + 1)
                }
                Growth::By(_) => Some(0),
                _ => None,
            }
        });
        gains.iter().any(Option::is_some).then(|| gains.map(Option::unwrap_or_default))
    }
}
