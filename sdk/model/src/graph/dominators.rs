//! Dominator trees, by Lengauer and Tarjan's algorithm with path compression.

use super::Graph;

const UNREACHED: u32 = u32::MAX;

/// Which nodes lie on every path from a root to which others. Built on a reversed graph, from its exit, it
/// gives post-dominators.
#[derive(Debug)]
pub struct DominatorTree {
    parents: Vec<u32>,
    children: Graph,
    preorder: Vec<u32>,
    /// For each node, the range of `preorder` that its subtree takes.
    spans: Vec<(u32, u32)>,
}

/// The forest of nodes that have been processed, all by their depth-first number.
struct Forest {
    ancestors: Vec<u32>,
    labels: Vec<u32>,
    semi: Vec<u32>,
    path: Vec<u32>,
}

impl Forest {
    /// The node with the least semi-dominator on the path from `node` to just below the root of its tree.
    fn lowest(&mut self, node: u32) -> u32 {
        let mut top = node as usize;
        while self.ancestors[top] != UNREACHED && self.ancestors[self.ancestors[top] as usize] != UNREACHED {
            self.path.push(top as u32);
            top = self.ancestors[top] as usize;
        }
        while let Some(below) = self.path.pop() {
            let below = below as usize;
            if self.semi[self.labels[top] as usize] < self.semi[self.labels[below] as usize] {
                self.labels[below] = self.labels[top];
            }
            self.ancestors[below] = self.ancestors[top];
            top = below;
        }
        self.labels[node as usize]
    }
}

/// The immediate dominator of each node, and the reachable nodes in postorder.
fn immediate_dominators(successors: &Graph, predecessors: &Graph, root: u32) -> (Vec<u32>, Vec<u32>) {
    let mut numbers = vec![UNREACHED; successors.count()];
    let [mut nodes, mut tree_parents, mut postorder] =
        [(); 3].map(|()| Vec::with_capacity(successors.count()));
    let enter = |node: u32, parent: u32| {
        numbers[node as usize] = nodes.len() as u32;
        nodes.push(node);
        tree_parents.push(numbers[parent as usize]);
    };
    successors.search(root, &mut vec![false; successors.count()], enter, |node| postorder.push(node));

    let count = nodes.len();
    let identity = || (0..count as u32).collect::<Vec<_>>();
    let mut forest =
        Forest { ancestors: vec![UNREACHED; count], labels: identity(), semi: identity(), path: Vec::new() };
    // Each bucket is a linked list of the nodes that have one semi-dominator.
    let (mut buckets, mut next_in_bucket) = (vec![UNREACHED; count], vec![UNREACHED; count]);
    let mut dominators = vec![0; count];
    for number in (1..count).rev() {
        for from in predecessors.of(nodes[number]).iter().map(|&from| numbers[from as usize]) {
            if from != UNREACHED {
                let lowest = forest.lowest(from);
                forest.semi[number] = forest.semi[number].min(forest.semi[lowest as usize]);
            }
        }
        next_in_bucket[number] = std::mem::replace(&mut buckets[forest.semi[number] as usize], number as u32);
        let parent = tree_parents[number];
        forest.ancestors[number] = parent;
        let mut waiting = std::mem::replace(&mut buckets[parent as usize], UNREACHED);
        while waiting != UNREACHED {
            let lowest = forest.lowest(waiting);
            let is_deferred = forest.semi[lowest as usize] < forest.semi[waiting as usize];
            dominators[waiting as usize] = if is_deferred { lowest } else { parent };
            waiting = next_in_bucket[waiting as usize];
        }
    }
    let mut parents = vec![UNREACHED; successors.count()];
    for number in 1..count {
        if dominators[number] != forest.semi[number] {
            dominators[number] = dominators[dominators[number] as usize];
        }
        parents[nodes[number] as usize] = nodes[dominators[number] as usize];
    }
    (parents, postorder)
}

impl DominatorTree {
    /// Builds the tree, given the graph and its reverse.
    pub fn new(successors: &Graph, predecessors: &Graph, root: u32) -> Self {
        let (parents, postorder) = immediate_dominators(successors, predecessors, root);
        // A node comes before its dominators in postorder, so the root is last.
        let below_root = postorder[..postorder.len() - 1].iter().map(|&node| (parents[node as usize], node));
        let children = Graph::new(parents.len(), below_root.clone().rev());
        let mut sizes = vec![1; parents.len()];
        for (parent, node) in below_root {
            sizes[parent as usize] += sizes[node as usize];
        }
        let (mut spans, mut preorder) = (vec![(UNREACHED, 0); parents.len()], vec![root; postorder.len()]);
        spans[root as usize] = (0, sizes[root as usize]);
        for &node in postorder.iter().rev() {
            let mut start = spans[node as usize].0 + 1;
            for &child in children.of(node) {
                (spans[child as usize], preorder[start as usize]) =
                    ((start, start + sizes[child as usize]), child);
                start += sizes[child as usize];
            }
        }
        Self { parents, children, preorder, spans }
    }

    /// Whether a path leads from the root to the node.
    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.spans[node as usize].0 != UNREACHED
    }

    /// The node's immediate dominator. The root and unreachable nodes have none.
    #[inline]
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.parents[node as usize]).filter(|&parent| parent != UNREACHED)
    }

    /// The nodes that this one immediately dominates, in the graph's reverse postorder.
    pub fn children(&self, node: u32) -> &[u32] {
        self.children.of(node)
    }

    /// The reachable nodes, each followed directly by all that it dominates.
    pub fn preorder(&self) -> &[u32] {
        &self.preorder
    }

    /// The range of [`Self::preorder`] that holds the node and all that it dominates; empty if unreachable.
    #[inline]
    pub fn span(&self, node: u32) -> std::ops::Range<u32> {
        self.spans[node as usize].0..self.spans[node as usize].1
    }

    /// Whether every path from the root to `b` passes `a`. That holds when there is no such path.
    #[inline]
    pub fn dominates(&self, a: u32, b: u32) -> bool {
        !self.is_reachable(b) || self.span(a).contains(&self.spans[b as usize].0)
    }
}
