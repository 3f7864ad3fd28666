//! Sets of numbers that can be joined.

/// Each number points to another of its set, or to itself.
pub(crate) struct Sets(pub Vec<usize>);

impl Sets {
    /// The member that stands for the whole set.
    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|member| self.find(member));
        self.0[a] = b;
    }
}
