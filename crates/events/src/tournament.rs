//! The least of many keys, each of which keeps changing.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

/// A heap in which every key keeps its place. A change climbs a path that its index alone fixes, so
/// the processor has no branch to guess: among 500 keys it takes a few nanoseconds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tournament<K> {
    /// The second half holds the keys. Before it, node n holds the lesser of nodes 2n and 2n + 1.
    nodes: Vec<K>,
    /// Stands for every key that has not been set, and is greater than any other.
    none: K,
}

impl<K: Copy + Ord> Tournament<K> {
    pub fn new(none: K) -> Self {
        Self { nodes: vec![none; 2], none }
    }

    #[inline(always)]
    pub fn least(&self) -> K {
        self.nodes.get(1).copied().unwrap_or(self.none)
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, mut key: K) {
        if index >= self.nodes.len() / 2 {
            self.grow(index);
        }
        let mut node = self.nodes.len() / 2 + index;
        self.nodes[node] = key;
        while node > 1 {
            let rival = self.nodes[node ^ 1];
            key = select_unpredictable(rival < key, rival, key);
            node /= 2;
            self.nodes[node] = key;
        }
    }

    /// As [`Self::set`], for a key that mostly stays as it is.
    #[inline(always)]
    pub fn update(&mut self, index: usize, key: K) {
        if self.nodes.get(self.nodes.len() / 2 + index) != Some(&key) {
            self.set(index, key);
        }
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        let (keys, width) = (&self.nodes[self.nodes.len() / 2..], (index + 1).next_power_of_two());
        let mut nodes = vec![self.none; 2 * width];
        nodes[width..][..keys.len()].copy_from_slice(keys);
        for node in (1..width).rev() {
            nodes[node] = nodes[2 * node].min(nodes[2 * node + 1]);
        }
        self.nodes = nodes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_has_the_least_of_its_keys_as_they_change_and_grow_in_number() {
        let (mut tournament, mut keys) = (Tournament::new(u64::MAX), [u64::MAX; 70]);
        let mut random = 1_u64;
        for turn in 1..5_000 {
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (index, key) = ((random >> 33) as usize % keys.len().min(turn), random >> 56);
            keys[index] = key;
            if turn % 2 == 0 {
                tournament.set(index, key)
            } else {
                tournament.update(index, key)
            }
            assert_eq!(Some(&tournament.least()), keys.iter().min());
        }
    }
}
