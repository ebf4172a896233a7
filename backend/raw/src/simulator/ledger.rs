//! A processor's cycles, by the `.origin` of the instructions that spent them. Code with origin 0, such as a routine, is
//! charged to the last origin that ran.

use super::Cycle;
use crate::Stalls;
use crate::assembler::program::Place;

#[derive(Clone, Copy, Default)]
pub(super) struct Account {
    pub origin: u32,
    pub cycles: Cycle,
    pub stalls: Stalls,
}

pub(super) struct Ledger {
    accounts: Vec<Account>,
    /// By instruction: the position of its account, or 0 if it has no origin.
    positions: Vec<u32>,
    open: u32,
    opened_at: Cycle,
    /// Since then. Nearly every instruction adds to it, so it is kept at hand.
    pub bypass: Cycle,
}

impl Ledger {
    pub fn new(places: &[Place]) -> Ledger {
        let mut origins = Vec::from_iter(places.iter().map(|place| place.origin).chain([0]));
        origins.sort_unstable();
        origins.dedup();
        let positions = places.iter().map(|place| origins.partition_point(|&it| it < place.origin) as u32).collect();
        let accounts = origins.into_iter().map(|origin| Account { origin, ..Account::default() }).collect();
        Ledger { accounts, positions, open: 0, opened_at: 0, bypass: 0 }
    }

    #[inline(always)]
    pub fn start_instruction(&mut self, instruction: usize, now: Cycle) {
        let own = self.positions[instruction];
        if own != self.open && own != 0 {
            self.settle(now);
            self.open = own;
        }
    }

    pub fn stalls(&mut self) -> &mut Stalls {
        &mut self.accounts[self.open as usize].stalls
    }

    #[inline(always)]
    fn settle(&mut self, now: Cycle) {
        let account = &mut self.accounts[self.open as usize];
        account.cycles += now - std::mem::replace(&mut self.opened_at, now);
        account.stalls.bypass += std::mem::take(&mut self.bypass);
    }

    /// Those that have anything, up to `now`.
    pub fn accounts(&mut self, now: Cycle) -> Vec<Account> {
        self.settle(now);
        self.accounts.iter().copied().filter(|account| account.cycles > 0).collect()
    }
}
