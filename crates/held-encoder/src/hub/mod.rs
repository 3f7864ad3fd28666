//! Finds a checkpoint's folder: the user's own, one in the Hugging Face cache, or a new download into that cache.

mod download;

use std::path::{Path, PathBuf};
use std::{env, fs};

use held_corpus::error::{error, io_error};
use held_corpus::output::write_file;
use held_corpus::{ErrorKind, Place, Result};

use crate::config::Config;
use download::Client;

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const VOCABULARY: &str = "vocab.txt";
const PICKLE: &str = "pytorch_model.bin";
const SHARDS: &str = "model.safetensors.index.json";

/// Hears of a download: the file's name, its bytes so far and in all. An error from it ends the download.
pub type Watcher<'a> = &'a mut dyn FnMut(&str, u64, u64) -> Result<()>;

/// Where models come from, and where they are kept.
pub struct Hub {
    /// The server, with no `/` at its end.
    pub endpoint: String,
    /// For private models.
    pub token: Option<String>,
    /// The folder of all `models--*`.
    pub cache: PathBuf,
    /// Nothing may be downloaded.
    pub offline: bool,
}

/// What follows `hf:`, which marks a checkpoint where a model file is expected.
pub fn checkpoint_name(path: &Path) -> Option<&Path> {
    path.to_str()?.strip_prefix("hf:").map(Path::new)
}

/// The folder of the checkpoint that `name` stands for. A folder of that name wins over the hub.
pub fn locate(name: &Path, watcher: Watcher) -> Result<PathBuf> {
    let place = Place::file(if name.as_os_str().is_empty() { "\"\"".as_ref() } else { name }.display());
    if name.is_dir() {
        if !name.join(CONFIG).exists() {
            return Err(place.error("it has no config.json; name the folder that `save_pretrained` wrote"));
        }
        Config::read(&name.join(CONFIG), &place)?;
        return check_files(&place, &mut |file| Ok(name.join(file).exists())).map(|()| name.to_owned());
    }
    // What can only be a path is never sent anywhere.
    match name.to_str().filter(|text| is_hub_name(text) && !name.exists()) {
        Some(name) => Hub::from_environment()?.fetch(name, watcher),
        None => Err(place.error(
            "this is neither a folder nor the name of a Hugging Face model; give one such as FacebookAI/xlm-roberta-base",
        )),
    }
}

fn is_hub_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.len() <= 96
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split('/').count() <= 2 && name.split('/').all(is_part) && !name.contains("..")
}

fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Asks for each file that is needed, the weights last, and says what to do about one that is missing.
fn check_files(place: &Place, has: &mut dyn FnMut(&str) -> Result<bool>) -> Result<()> {
    let resave = "load it with `transformers` and call `save_pretrained`";
    if !has(TOKENIZER)? {
        has(TOKENIZER_CONFIG)?;
        if !has(VOCABULARY)? {
            return Err(place
                .error(format!("it has neither {TOKENIZER} nor {VOCABULARY}; {resave} on its tokenizer")));
        }
    }
    let problem = match has(WEIGHTS)? {
        true => return Ok(()),
        false if has(PICKLE)? => format!(
            "its weights are only a pickle ({PICKLE}), which can run code and is never read; {resave}, which writes safetensors"
        ),
        false if has(SHARDS)? => {
            format!("its weights are in several files; {resave} with max_shard_size=\"50GB\"")
        }
        false => format!("it has no {WEIGHTS}; choose a checkpoint with weights in safetensors"),
    };
    Err(place.error(problem))
}

impl Hub {
    /// As `huggingface_hub` would be set up.
    fn from_environment() -> Result<Self> {
        let text =
            |name| env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let folder = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let caches = || folder("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let home = folder("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
        let stored_token = || Some(fs::read_to_string(home.as_ref()?.join("token")).ok()?.trim().to_owned());
        Ok(Self {
            endpoint: text("HF_ENDPOINT")
                .as_deref()
                .unwrap_or("https://huggingface.co")
                .trim_end_matches('/')
                .into(),
            token: text("HF_TOKEN").or_else(stored_token).filter(|token| !token.is_empty()),
            offline: text("HF_HUB_OFFLINE")
                .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase())),
            cache: (folder("HF_HUB_CACHE").or_else(|| Some(home?.join("hub")))).ok_or_else(|| {
                error(ErrorKind::Input, "there is no home folder to keep encoders in; set HF_HOME")
            })?,
        })
    }

    /// The folder of model `name`. What the cache holds is used without asking the server for a newer version.
    pub fn fetch(&self, name: &str, watcher: Watcher) -> Result<PathBuf> {
        let (place, home) =
            (Place::file(name), self.cache.join(format!("models--{}", name.replace('/', "--"))));
        let (reference, snapshot) =
            (home.join("refs").join("main"), |commit: &str| home.join("snapshots").join(commit));
        let known = fs::read_to_string(&reference)
            .ok()
            .map(|text| text.trim().to_owned())
            .filter(|text| is_commit(text));
        if let Some(folder) = known.as_deref().map(snapshot).filter(|folder| folder.join(CONFIG).exists()) {
            let outcome = check_files(&place, &mut |file| Ok(folder.join(file).exists()));
            if outcome.is_ok() || (self.offline && folder.join(PICKLE).exists()) {
                return outcome.map(|()| folder);
            }
        }
        if self.offline {
            return Err(place.error(format!(
                "it is not a folder, not in the cache at {}, and HF_HUB_OFFLINE forbids a download; unset that, or copy the model's folder here and name it",
                self.cache.display()
            )));
        }
        let client = Client::new(self, name);
        let commit = client.commit()?;
        let folder = snapshot(&commit);
        for folder in [&folder, &home.join("refs")] {
            fs::create_dir_all(folder).map_err(|cause| io_error("create", folder.display(), &cause))?;
        }
        let mut has =
            |file: &str| match file {
                PICKLE | SHARDS => client.has(&commit, file),
                _ => Ok(folder.join(file).exists()
                    || client.download(&commit, file, &folder.join(file), watcher)?),
            };
        has(CONFIG)?;
        Config::read(&folder.join(CONFIG), &place)?;
        check_files(&place, &mut has)?;
        write_file(&reference, commit.as_bytes())?;
        Ok(folder)
    }
}
