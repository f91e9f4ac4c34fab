//! Every symbol and currency that this process has met, each with a small number.
//!
//! A price is looked up in a dozen places, and a number finds each in one step. It depends on the
//! order of meeting, so nothing is stored, sorted or decided by it.

use std::cmp::Ordering;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::name::Spelling;

#[doc(hidden)]
#[derive(Debug)]
pub struct Entry {
    pub(crate) spelling: Spelling,
    number: u32,
}

/// That of a constant, which is made before there is a register.
const UNNUMBERED: u32 = 0;

/// A tree that only grows, so that it is read without a lock. A name's hash is its path.
struct Node {
    entry: Entry,
    children: Branches<4>,
}

type Branches<const N: usize> = [OnceLock<Box<Node>>; N];

static ROOTS: Branches<1_024> = [const { OnceLock::new() }; _];
static NEXT_NUMBER: AtomicU32 = AtomicU32::new(UNNUMBERED + 1);

impl Entry {
    pub const fn constant(text: &str) -> Self {
        Self { spelling: Spelling::new(text), number: UNNUMBERED }
    }

    pub(crate) fn of(spelling: Spelling) -> &'static Self {
        let new = || {
            let entry = Self { spelling, number: NEXT_NUMBER.fetch_add(1, Relaxed) };
            Box::new(Node { entry, children: Branches::default() })
        };
        let mut path = spelling.hash();
        let mut node = ROOTS[path as usize % ROOTS.len()].get_or_init(new);
        while node.entry.spelling != spelling {
            path = path.rotate_left(2);
            node = node.children[path as usize % node.children.len()].get_or_init(new);
        }
        &node.entry
    }

    #[inline(always)]
    pub(crate) fn number(&self) -> u32 {
        if self.number == UNNUMBERED { self.number_of_constant() } else { self.number }
    }

    #[cold]
    #[inline(never)]
    fn number_of_constant(&self) -> u32 {
        Self::of(self.spelling).number
    }
}

impl PartialEq for Entry {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.number() == other.number()
    }
}

impl Eq for Entry {}

impl Ord for Entry {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.spelling.cmp(&other.spelling)
    }
}

impl PartialOrd for Entry {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_name_has_one_number_whichever_thread_meets_it_and_sorts_by_its_spelling() {
        let names: Vec<String> = (0..5_000).rev().map(|one| format!("REG{one:04}")).collect();
        let meet = || Vec::from_iter(names.iter().map(|name| Entry::of(Spelling::new(name))));
        let (ours, theirs) = std::thread::scope(|scope| {
            let other = scope.spawn(meet);
            (meet(), other.join().unwrap())
        });
        assert!(ours.iter().zip(&theirs).all(|(one, other)| std::ptr::eq(*one, *other)));
        assert_eq!(BTreeSet::from_iter(ours.iter().map(|one| one.number)).len(), names.len());
        assert!(ours.iter().rev().is_sorted());
        assert_eq!(&Entry::constant("REG4999"), ours[0]);
        assert_ne!(&Entry::constant("REG4999"), ours[1]);
    }
}
