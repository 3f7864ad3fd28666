//! Downloads, from a mock of the hub on loopback.

mod common;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use held_corpus::Result;
use held_encoder::hub::Hub;
use held_encoder::toy::Toy;
use sha2::{Digest, Sha256};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    /// No answer holds more than half of the weights, and the second request fails.
    Cut,
    /// The same, and ranges are ignored.
    CutForGood,
    Altered,
    Forbidden,
}

/// The head of each request, in lower case.
type Log = Arc<Mutex<Vec<String>>>;

/// Answers until the test's process ends.
fn serve(answer: impl Fn(&str) -> Vec<u8> + Send + 'static) -> (String, Log) {
    let (listener, log) = (TcpListener::bind("127.0.0.1:0").unwrap(), Log::default());
    let (address, shared) = (format!("http://{}", listener.local_addr().unwrap()), log.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
            shared.lock().unwrap().push(head.clone());
            let _ = stream.write_all(&answer(&head));
        }
    });
    (address, log)
}

fn response(status: u16, headers: &str, length: usize, body: &[u8]) -> Vec<u8> {
    [
        format!("HTTP/1.1 {status} -\r\n{headers}connection: close\r\ncontent-length: {length}\r\n\r\n")
            .as_bytes(),
        body,
    ]
    .concat()
}

struct Mock {
    hub: Hub,
    /// Of the hub, and of the server that it sends us to for the weights.
    logs: [Log; 2],
    cache: tempfile::TempDir,
}

impl Mock {
    fn new(files: BTreeMap<&'static str, Vec<u8>>, fault: Fault) -> Self {
        let mut weights = files.get("model.safetensors").cloned().unwrap_or_default();
        let checksum = format!("{:x}", Sha256::digest(&weights));
        weights.last_mut().into_iter().for_each(|last| *last ^= u8::from(fault == Fault::Altered));
        let requests = AtomicUsize::new(0);
        let (store, store_log) = serve(move |head| {
            match (fault, requests.fetch_add(1, Ordering::Relaxed)) {
                (Fault::Cut, 1) => return response(503, "", 0, b""),
                (Fault::Forbidden, _) => return response(403, "", 0, b""),
                _ => {}
            }
            let range = head.split_once("range: bytes=").filter(|_| fault != Fault::CutForGood);
            let rest =
                &weights[range.map_or(0, |(_, rest)| rest.split('-').next().unwrap().parse().unwrap())..];
            let sent =
                if matches!(fault, Fault::Cut | Fault::CutForGood) { weights.len() / 2 } else { usize::MAX };
            response(if range.is_some() { 206 } else { 200 }, "", rest.len(), &rest[..sent.min(rest.len())])
        });
        let (endpoint, log) = serve(move |head| {
            let path = head.split(' ').nth(1).unwrap();
            let (name, commit) = (path.rsplit('/').next().unwrap(), format!("x-repo-commit: {COMMIT}\r\n"));
            match files.get(name) {
                _ if !path.starts_with("/org/toy/resolve/") => response(401, "", 0, b""),
                None => response(404, "", 0, b""),
                Some(_) if name == "model.safetensors" => response(
                    302,
                    &format!("location: {store}/blob\r\nx-linked-etag: \"{checksum}\"\r\n"),
                    0,
                    b"",
                ),
                Some(bytes) => {
                    response(200, &commit, bytes.len(), if head.starts_with("get") { bytes } else { b"" })
                }
            }
        });
        let cache = tempfile::tempdir().unwrap();
        let hub = Hub { endpoint, token: Some("secret".into()), cache: cache.path().into(), offline: false };
        Self { hub, logs: [log, store_log], cache }
    }

    fn fetch(&self) -> Result<PathBuf> {
        self.hub.fetch("org/toy", &mut |_, _, _| Ok(()))
    }

    fn snapshot(&self) -> PathBuf {
        self.cache.path().join("models--org--toy/snapshots").join(COMMIT)
    }
}

#[test]
fn a_download_lands_in_the_standard_cache_and_is_then_used_without_the_network() {
    let files = Toy::new("bert", 0).files();
    let (mut mock, mut last) = (Mock::new(files.clone(), Fault::None), (0, 0));
    let watched = mock.hub.fetch("org/toy", &mut |_, done, total| {
        last = (done as usize, total as usize);
        Ok(())
    });
    assert_eq!(
        (watched.unwrap(), last),
        (mock.snapshot(), (files["model.safetensors"].len(), files["model.safetensors"].len()))
    );
    assert!(files.iter().all(|(name, bytes)| std::fs::read(mock.snapshot().join(name)).unwrap() == *bytes));
    let [hub, store] = mock.logs.each_ref().map(|log| std::mem::take(&mut *log.lock().unwrap()));
    assert!(
        hub.iter().all(|head| head.contains("bearer secret"))
            && store.len() == 1
            && !store[0].contains("secret")
    );

    for offline in [false, true] {
        mock.hub.offline = offline;
        assert!(
            common::open(&mock.fetch().unwrap(), true).is_ok() && mock.logs[0].lock().unwrap().is_empty()
        );
    }
}

#[test]
fn a_cut_download_goes_on_where_it_broke_off() {
    let files = Toy::new("bert", 0).files();
    let mock = Mock::new(files.clone(), Fault::Cut);
    assert!(
        std::fs::read(mock.fetch().unwrap().join("model.safetensors")).unwrap() == files["model.safetensors"]
    );
    assert!(mock.logs[1].lock().unwrap().len() > 1);
}

#[test]
fn a_cut_altered_or_refused_download_is_never_kept() {
    for (fault, expected) in
        [(Fault::CutForGood, "broke off"), (Fault::Altered, "wrong checksum"), (Fault::Forbidden, "HF_TOKEN")]
    {
        let mut mock = Mock::new(Toy::new("bert", 0).files(), fault);
        let message = mock.fetch().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
        assert_eq!(std::fs::read_dir(mock.snapshot()).unwrap().count(), 2);
        mock.hub.offline = true;
        assert!(mock.fetch().unwrap_err().to_string().contains("HF_HUB_OFFLINE"));
    }
}

#[test]
fn what_cannot_be_used_is_refused_before_its_weights_are_fetched() {
    let mut toy = Toy::new("bert", 0);
    let mut pickled = toy.files();
    pickled.remove("model.safetensors");
    pickled.insert("pytorch_model.bin", vec![0]);
    toy.config["model_type"] = "t5".into();
    for (files, expected) in [(pickled, "pickle"), (toy.files(), "\"t5\"")] {
        let mock = Mock::new(files, Fault::None);
        assert!(mock.fetch().unwrap_err().to_string().contains(expected));
        let is_large = |head: &String| head.starts_with("get") && head.contains(".bin");
        assert!(
            mock.logs[1].lock().unwrap().is_empty() && !mock.logs[0].lock().unwrap().iter().any(is_large)
        );
    }
}

#[test]
fn an_unknown_name_and_a_dead_server_get_different_messages() {
    let mut mock = Mock::new(BTreeMap::new(), Fault::None);
    assert!(
        mock.hub
            .fetch("org/other", &mut |_, _, _| Ok(()))
            .unwrap_err()
            .to_string()
            .contains("check the name")
    );
    mock.hub.endpoint = serve(|_| Vec::new()).0;
    assert!(mock.fetch().unwrap_err().to_string().contains("check the network"));
    mock.hub.endpoint = serve(|_| response(200, "x-repo-commit: ../../elsewhere\r\n", 0, b"")).0;
    assert!(mock.fetch().unwrap_err().to_string().contains("not a model hub"));
    assert_eq!(std::fs::read_dir(&mock.cache).unwrap().count(), 0);
}
