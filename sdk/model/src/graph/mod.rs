//! Directed graphs over the numbers `0..n`, and the algorithms that control flow needs. None recurses.

mod components;
mod dominators;

pub use components::Components;
pub use dominators::DominatorTree;

/// For each of the numbers `0..n`, a list of items, all stored in one array.
#[derive(Clone, Debug)]
pub struct Lists<T> {
    ends: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Groups the items by their number, keeping their order. The iterator runs twice.
    pub fn new(count: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut ends = vec![0u32; count + 1];
        let mut filler = None;
        pairs.clone().for_each(|(key, item)| {
            ends[key as usize + 1] += 1;
            filler = Some(item);
        });
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut items = filler.map_or_else(Vec::new, |filler| vec![filler; total as usize]);
        pairs.for_each(|(key, item)| {
            let end = &mut ends[key as usize + 1];
            items[*end as usize] = item;
            *end += 1;
        });
        Self { ends, items }
    }

    /// The number of lists.
    pub fn count(&self) -> usize {
        self.ends.len() - 1
    }

    /// The list of one number.
    #[inline]
    pub fn of(&self, key: u32) -> &[T] {
        &self.items[self.ends[key as usize] as usize..self.ends[key as usize + 1] as usize]
    }

    /// Every number with each of its items.
    pub fn pairs(&self) -> impl Iterator<Item = (u32, T)> + Clone + '_ {
        (0..self.count() as u32).flat_map(|key| self.of(key).iter().map(move |&item| (key, item)))
    }
}

/// For each node, the nodes to which its edges lead.
pub type Graph = Lists<u32>;

impl Graph {
    /// The graph with every edge turned round.
    #[must_use]
    pub fn reversed(&self) -> Self {
        Self::new(self.count(), self.pairs().map(|(from, to)| (to, from)))
    }

    /// Searches depth first from `root`. `enter` gets each node with the one that led to it.
    fn search(
        &self,
        root: u32,
        seen: &mut [bool],
        mut enter: impl FnMut(u32, u32),
        mut leave: impl FnMut(u32),
    ) {
        if std::mem::replace(&mut seen[root as usize], true) {
            return;
        }
        enter(root, root);
        let mut path = smallvec::SmallVec::<[_; 64]>::new();
        path.push((root, self.of(root).iter()));
        while let Some((node, edges)) = path.last_mut() {
            match edges.find(|&&next| !seen[next as usize]) {
                Some(&next) => {
                    seen[next as usize] = true;
                    enter(next, *node);
                    path.push((next, self.of(next).iter()));
                }
                None => {
                    leave(*node);
                    path.pop();
                }
            }
        }
    }

    /// The nodes that `root` reaches, each before its successors except along back edges.
    pub fn reverse_postorder(&self, root: u32) -> Vec<u32> {
        let mut order = Vec::with_capacity(self.count());
        self.search(root, &mut vec![false; self.count()], |_, _| {}, |node| order.push(node));
        order.reverse();
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches(graph: &Graph, from: u32, to: u32, avoiding: Option<u32>) -> bool {
        let mut seen = vec![false; graph.count()];
        if let Some(node) = avoiding {
            seen[node as usize] = true;
        }
        let mut found = false;
        graph.search(from, &mut seen, |node, _| found |= node == to, |_| {});
        found
    }

    #[test]
    fn dominators_and_components_match_their_definitions() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let count = random.u32(1..12);
            let edges: Vec<_> =
                (0..random.u32(0..2 * count)).map(|_| (random.u32(0..count), random.u32(0..count))).collect();
            let graph = Graph::new(count as usize, edges.iter().copied());
            let tree = DominatorTree::new(&graph, &graph.reversed(), 0);
            let components = Components::new(&graph, &graph.reversed());
            for (a, b) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
                assert_eq!(
                    tree.dominates(a, b),
                    !reaches(&graph, 0, b, Some(a)),
                    "seed {seed}: {a} over {b}"
                );
                let (there, back) = (reaches(&graph, a, b, None), reaches(&graph, b, a, None));
                assert_eq!(components.of(a) == components.of(b), there && back, "seed {seed}: {a} with {b}");
                assert!(!there || components.of(a) <= components.of(b), "seed {seed}: {a} before {b}");
            }
        }
    }
}
