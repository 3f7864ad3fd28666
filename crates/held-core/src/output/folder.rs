//! A folder of files that appear only when all are written. The folder itself is never replaced.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::{Fate, OLD, create_folder, move_aside, private_file, refusal};
use crate::Result;
use crate::error::{counted, io_error};

/// A folder that is being written.
pub struct Folder {
    path: PathBuf,
    /// These are the old files that no new one is known to equal.
    old: BTreeSet<String>,
    fate: Fate,
    /// The new files lie here end to end. It has no name, so a job that is killed leaves nothing.
    spool: BufWriter<File>,
    lengths: Vec<(String, u64)>,
}

impl Folder {
    /// Starts a folder, which need not exist. The files in it that `old` names will meet their `fate`.
    pub fn new(path: &Path, old: BTreeSet<String>, fate: Fate) -> Result<Self> {
        let failed = |cause| io_error("write", path.display(), &cause);
        let absolute = std::path::absolute(path).map_err(failed)?;
        let beside =
            absolute.parent().filter(|_| !absolute.components().as_path().exists()).unwrap_or(&absolute);
        let spool = BufWriter::new(tempfile::tempfile_in(beside).map_err(failed)?);
        Ok(Self { path: path.to_owned(), old, fate, spool, lengths: Vec::new() })
    }

    /// Adds a file.
    pub fn add(&mut self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let content = content.as_ref();
        let path = self.path.join(name);
        if self.old.contains(name) && fs::read(&path).is_ok_and(|old| old == content) {
            self.old.remove(name);
            return Ok(());
        }
        self.lengths.push((name.to_owned(), content.len() as u64));
        self.spool.write_all(content).map_err(|cause| io_error("write", path.display(), &cause))
    }

    /// Gives all files their names.
    pub fn finish(mut self) -> Result<()> {
        if let (Fate::Refused(reason), 1..) = (&self.fate, self.old.len()) {
            return Err(refusal(&self.path, reason));
        }
        create_folder(&self.path)?;
        self.unpack().map_err(|cause| io_error("write", self.path.display(), &cause))?;
        if let (Fate::Kept(warn), kept @ 1..) = (&self.fate, self.old.len()) {
            let files = counted(kept, "other file");
            warn(format!(
                "{} held {files}, kept there as *.{OLD} (--force keeps nothing)",
                self.path.display()
            ));
        }
        Ok(())
    }

    /// No old file is touched before all new ones are on the disk.
    fn unpack(&mut self) -> io::Result<()> {
        let folder = &self.path;
        self.spool.flush()?;
        let mut spool = BufReader::new(self.spool.get_ref());
        spool.rewind()?;
        let mut scratch = tempfile::Builder::new();
        #[cfg(unix)]
        scratch.permissions(std::os::unix::fs::PermissionsExt::from_mode(super::FOLDER_MODE));
        let scratch = scratch.prefix(".held-").tempdir_in(folder)?;
        for (name, length) in &self.lengths {
            let mut file = private_file().open(scratch.path().join(name))?;
            io::copy(&mut spool.by_ref().take(*length), &mut file)?;
            fs::metadata(folder.join(name)).map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        }
        for path in self.old.iter().map(|name| folder.join(name)) {
            if matches!(self.fate, Fate::Kept(_)) {
                move_aside(&path).map(drop)?
            } else {
                fs::remove_file(path)?
            }
        }
        self.lengths.iter().try_for_each(|(name, _)| fs::rename(scratch.path().join(name), folder.join(name)))
    }
}
