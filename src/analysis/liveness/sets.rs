//! Sets of register words that share their unchanged parts, so that a value costs nothing in a block that it only
//! passes through. They are Patricia trees: Okasaki and Gill, "Fast Mergeable Integer Maps" (1998).
//! Recursion is as deep as a key has bits.

use hashbrown::HashMap;

/// How many keys share a leaf.
pub(super) const LEAF: u32 = u64::BITS;
/// Unions of sets with fewer members are done again rather than remembered.
const REMEMBERED: u32 = 16;

/// A number for each bank.
pub(super) type Counts = [u32; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Set(u32);

impl Set {
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy, Debug)]
enum Content {
    Leaf([u32; 2]),
    Fork([Set; 2]),
}

/// Covers the `1 << height` leaves from `start` on.
#[derive(Clone, Copy, Debug)]
struct Node {
    start: u32,
    height: u8,
    content: Content,
    counts: Counts,
}

impl Node {
    fn covers(&self, leaf: u32) -> bool {
        leaf >> self.height == self.start >> self.height
    }

    /// The half of a fork that covers the leaf.
    fn side(&self, leaf: u32) -> usize {
        (leaf >> (self.height - 1) & 1) as usize
    }
}

fn join_halves([low, high]: [u32; 2]) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

#[derive(Clone, Debug)]
pub(super) struct Sets {
    nodes: Vec<Node>,
    /// For each leaf and bank, the keys that belong to it.
    banks: Vec<[u64; 3]>,
    unions: HashMap<(Set, Set), Set>,
}

impl Sets {
    pub fn new(banks: Vec<[u64; 3]>) -> Self {
        let empty = Node { start: 0, height: 0, content: Content::Leaf([0; 2]), counts: [0; 3] };
        Self { nodes: vec![empty], banks, unions: HashMap::new() }
    }

    fn node(&self, set: Set) -> Node {
        self.nodes[set.0 as usize]
    }

    fn add(&mut self, node: Node) -> Set {
        self.nodes.push(node);
        Set(self.nodes.len() as u32 - 1)
    }

    fn leaf(&mut self, start: u32, bits: u64) -> Set {
        if bits == 0 {
            return Set::EMPTY;
        }
        let counts = self.banks[start as usize].map(|bank| (bank & bits).count_ones());
        self.add(Node { start, height: 0, content: Content::Leaf([bits as u32, (bits >> 32) as u32]), counts })
    }

    /// Joins two sets of which neither covers a leaf of the other.
    fn fork(&mut self, a: Set, b: Set) -> Set {
        if a == Set::EMPTY || b == Set::EMPTY {
            return Set(a.0.max(b.0));
        }
        let (first, second) = (self.node(a), self.node(b));
        let height = (first.start ^ second.start).ilog2() as u8 + 1;
        let content = Content::Fork(if first.start < second.start { [a, b] } else { [b, a] });
        let counts = std::array::from_fn(|bank| first.counts[bank] + second.counts[bank]);
        self.add(Node { start: first.start >> height << height, height, content, counts })
    }

    /// The set of some leaves' bits, sorted by leaf.
    pub fn collect(&mut self, leaves: &[(u32, u64)]) -> Set {
        let (Some(first), Some(last)) = (leaves.first(), leaves.last()) else { return Set::EMPTY };
        let Some(bit) = (first.0 ^ last.0).checked_ilog2() else {
            return self.leaf(first.0, leaves.iter().fold(0, |bits, leaf| bits | leaf.1));
        };
        let (low, high) = leaves.split_at(leaves.partition_point(|leaf| leaf.0 >> bit & 1 == 0));
        let (low, high) = (self.collect(low), self.collect(high));
        self.fork(low, high)
    }

    /// It is `a` itself if `b` adds nothing.
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        if a == b || a == Set::EMPTY || b == Set::EMPTY {
            return if a == Set::EMPTY { b } else { a };
        }
        let is_large = |set| self.node(set).height > 0 && self.counts(set).iter().sum::<u32>() >= REMEMBERED;
        if !is_large(a) || !is_large(b) {
            return self.merge(a, b);
        }
        if let Some(&known) = self.unions.get(&(a, b)) {
            return known;
        }
        let union = self.merge(a, b);
        self.unions.insert((a, b), union);
        union
    }

    fn merge(&mut self, a: Set, b: Set) -> Set {
        let (first, second) = (self.node(a), self.node(b));
        let is_level = (first.start, first.height) == (second.start, second.height);
        let halves = match (first.content, second.content) {
            (Content::Leaf(own), Content::Leaf(other)) if is_level => {
                let (own, other) = (join_halves(own), join_halves(other));
                let same = [(own, a), (other, b)].into_iter().find(|entry| entry.0 == own | other);
                return same.map_or_else(|| self.leaf(first.start, own | other), |entry| entry.1);
            }
            (Content::Fork(own), Content::Fork(other)) if is_level => {
                [0, 1].map(|side| self.union(own[side], other[side]))
            }
            (Content::Fork(mut own), _) if first.height > second.height && first.covers(second.start) => {
                let side = first.side(second.start);
                own[side] = self.union(own[side], b);
                own
            }
            (_, Content::Fork(mut other)) if second.height > first.height && second.covers(first.start) => {
                let side = second.side(first.start);
                other[side] = self.union(a, other[side]);
                other
            }
            _ => [a, b],
        };
        let is_same = |set: &Set| matches!(self.node(*set).content, Content::Fork(own) if own == halves);
        [a, b].into_iter().find(is_same).unwrap_or_else(|| self.fork(halves[0], halves[1]))
    }

    /// The members that are less than `key`.
    pub fn below(&mut self, set: Set, key: u32) -> Set {
        let (node, leaf) = (self.node(set), key / LEAF);
        if !node.covers(leaf) {
            return if node.start < leaf { set } else { Set::EMPTY };
        }
        match node.content {
            Content::Leaf(bits) => {
                let kept = join_halves(bits) & ((1 << (key % LEAF)) - 1);
                if kept == join_halves(bits) { set } else { self.leaf(leaf, kept) }
            }
            Content::Fork([low, _]) if node.side(leaf) == 0 => self.below(low, key),
            Content::Fork([low, high]) => match self.below(high, key) {
                kept if kept == high => set,
                kept => self.fork(low, kept),
            },
        }
    }

    /// The members of one leaf.
    pub fn bits(&self, set: Set, leaf: u32) -> u64 {
        let mut node = self.node(set);
        while node.covers(leaf) {
            match node.content {
                Content::Leaf(bits) => return join_halves(bits),
                Content::Fork(halves) => node = self.node(halves[node.side(leaf)]),
            }
        }
        0
    }

    pub fn counts(&self, set: Set) -> Counts {
        self.node(set).counts
    }

    /// The members of each leaf that any of the sets has. A part that several share is walked once.
    pub fn flatten(&self, mut work: Vec<Set>) -> Vec<u64> {
        let (mut leaves, mut seen) = (vec![0; self.banks.len() + 1], vec![false; self.nodes.len()]);
        while let Some(set) = work.pop() {
            match self.node(set).content {
                _ if std::mem::replace(&mut seen[set.0 as usize], true) => {}
                Content::Leaf(bits) => leaves[self.node(set).start as usize] |= join_halves(bits),
                Content::Fork(halves) => work.extend(halves),
            }
        }
        leaves
    }

    /// Frees what only unions need.
    pub fn forget_unions(&mut self) {
        self.unions = HashMap::new();
    }
}
