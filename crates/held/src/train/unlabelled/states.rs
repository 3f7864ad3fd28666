//! What a teacher's transformer made of each token of the archive, kept on disk.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use held_core::Result;
use held_core::error::scratch_error;
use held_core::tokenise::Token;

use crate::network::TeacherStates;

pub(crate) struct StateFile {
    /// The file has no name, so that it is gone when the process ends, however it ends.
    file: Mutex<File>,
    pub width: usize,
    /// The first byte of each passage, and the end of the last.
    edges: Vec<u64>,
}

impl StateFile {
    pub fn new(width: usize) -> Result<Self> {
        Ok(Self { file: Mutex::new(tempfile::tempfile().map_err(scratch_error)?), width, edges: vec![0] })
    }

    /// Adds a passage of the student's `tokens`. The teacher may have cut the text otherwise: it has one of the `rows` for each of `its_tokens`.
    pub fn push(&mut self, tokens: &[Token], its_tokens: &[Token], rows: &[u8]) -> Result<()> {
        let mut own = vec![0; tokens.len() * self.width];
        for (token, row) in tokens.iter().zip(own.chunks_exact_mut(self.width)) {
            let at = its_tokens.partition_point(|other| other.end <= token.start);
            if its_tokens.get(at).is_some_and(|other| other.start < token.end) {
                row.copy_from_slice(&rows[at * self.width..][..self.width]);
            }
        }
        self.edges.push(self.edges[self.edges.len() - 1] + own.len() as u64);
        self.file.get_mut().unwrap_or_else(PoisonError::into_inner).write_all(&own).map_err(scratch_error)
    }

    pub fn read(&self, passage: usize) -> Result<TeacherStates> {
        let mut rows = vec![0; (self.edges[passage + 1] - self.edges[passage]) as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.edges[passage]))
            .and_then(|_| file.read_exact(&mut rows))
            .map_err(scratch_error)?;
        Ok(rows.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reading::Reader;

    #[test]
    fn a_token_gets_the_state_of_the_first_that_it_overlaps_and_a_break_gets_none() {
        let text = "Ada Mar\u{200b}row\n\nBo ran";
        let [student, teacher] = [Reader::Tolerant, Reader::Literal].map(|reader| reader.read(text).tokens);
        let rows = [1, 1, 2, 2, 3, 3, 4, 4, 5, 5];
        let mut file = StateFile::new(2).unwrap();
        [&student[..4], &student[4..]]
            .iter()
            .for_each(|passage| file.push(passage, &teacher, &rows).unwrap());
        assert_eq!(
            [1, 0].map(|passage| file.read(passage).unwrap().to_vec()),
            [vec![5, 5], vec![1, 1, 2, 2, 0, 0, 4, 4]]
        );
    }
}
