//! Strongly connected components, by Kosaraju's two searches.

use super::Graph;

/// The graph's strongly connected components, numbered so that edges never lead to a lower number.
#[derive(Debug)]
pub struct Components {
    numbers: Vec<u32>,
    cyclic: Vec<bool>,
}

impl Components {
    /// Finds them, given the graph and its reverse.
    pub fn new(successors: &Graph, predecessors: &Graph) -> Self {
        let count = successors.count();
        let (mut finished, mut seen) = (Vec::with_capacity(count), vec![false; count]);
        for node in 0..count as u32 {
            successors.search(node, &mut seen, |_, _| {}, |node| finished.push(node));
        }
        seen.fill(false);
        let (mut numbers, mut cyclic) = (vec![0; count], Vec::new());
        for &root in finished.iter().rev() {
            let (number, mut size) = (cyclic.len() as u32, 0);
            predecessors.search(root, &mut seen, |node, _| numbers[node as usize] = number, |_| size += 1);
            if size > 0 {
                cyclic.push(size > 1 || successors.of(root).contains(&root));
            }
        }
        Self { numbers, cyclic }
    }

    /// The number of components.
    pub fn count(&self) -> usize {
        self.cyclic.len()
    }

    /// The number of the node's component.
    pub fn of(&self, node: u32) -> u32 {
        self.numbers[node as usize]
    }

    /// Whether a path leads from the node back to itself.
    pub fn is_on_cycle(&self, node: u32) -> bool {
        self.cyclic[self.of(node) as usize]
    }
}
